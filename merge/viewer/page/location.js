// The part of the URL after "#" says what is shown.

/** @param {Record<string, string | number>} parameters */
export function timelineLink(parameters = {}) {
  const pairs = Object.entries(parameters).map(
    ([key, value]) => `&${key}=${encodeURIComponent(value).replace(/%2C/g, ",")}`,
  );
  return `#timeline${pairs.join("")}`;
}

export const readLocation = () => new URLSearchParams(location.hash.slice(1));
