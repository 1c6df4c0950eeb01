// The part of the URL after "#" says what is shown.

/** @param {Record<string, string | number>} parameters */
export function timelineLink(parameters = {}) {
  const pairs = Object.entries(parameters).map(
    ([key, value]) => `&${key}=${encodeURIComponent(value).replace(/%2C/g, ",")}`,
  );
  return `#timeline${pairs.join("")}`;
}

// Browsers refuse a page that changes its URL too often.
const LEAST_PAUSE = 350;

/** Writes the timeline's view into the URL, but never over one that the user has gone on to. */
export class LinkKeeper {
  /** @param {(link: string) => void} onLink */
  constructor(onLink) {
    this.onLink = onLink;
    this.own = "";
    this.wanted = "";
    this.timer = 0;
  }

  /** The URL as it is now is the timeline's. */
  follow() {
    this.own = this.wanted = location.hash;
  }

  /** @param {string} link */
  keep(link) {
    this.wanted = link;
    this.onLink(link);
    if (!this.timer) this.write();
  }

  write() {
    this.timer = 0;
    if (location.hash !== this.own || this.wanted === this.own) return;
    history.replaceState(null, "", this.wanted);
    this.follow();
    this.timer = setTimeout(() => this.write(), LEAST_PAUSE);
  }

  /** So that Back returns to the view as it is now. */
  remember() {
    this.write();
    history.pushState(null, "", location.hash);
  }
}

export const readLocation = () => new URLSearchParams(location.hash.slice(1));
