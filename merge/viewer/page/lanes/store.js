// Where pages come from: the document itself, or `tcmpi view`.
import { Page, Reader } from "#lanes/page.js";

/** @import {Contents} from "#contents.js" */
/** @import {PageRef} from "#lanes/page.js" */

/**
 * A page, and with it those below that a picture of this stretch needs.
 * @typedef {{ref: PageRef, from: number, to: number, shift: number}} Wish
 */

const MOST_LOADED = 12000;
const WISHES_IN_REQUEST = 4000;
const NO_DEEPER = 63;

/** @param {ArrayBuffer} buffer Pages, each after its address and size. */
function byAddress(buffer) {
  /** @type {Map<number, Uint8Array>} */
  const pages = new Map();
  for (const reader = new Reader(new Uint8Array(buffer)); reader.at < buffer.byteLength;) {
    pages.set(reader.number(), reader.take(reader.number()));
  }
  return pages;
}

/** @param {string} base64 */
async function unpack(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return byAddress(await new Response(stream).arrayBuffer());
}

/** @param {Wish[]} wishes */
async function fetchPages(wishes) {
  const numbers = wishes.flatMap(({ ref, from, to, shift }) => {
    return [ref.address, ref.size, from, to, ref.shift > shift ? shift : NO_DEEPER];
  });
  const body = new Float64Array(numbers);
  const response = await fetch(`pages${location.search}`, { method: "POST", body }).catch(() => {
    throw new Error("The server does not answer. Is tcmpi view still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return byAddress(await response.arrayBuffer());
}

export class PageStore {
  /** @param {string | null} packed The document's pages, or null to ask the server. */
  constructor(packed) {
    this.packed = packed;
    /** @type {Promise<Map<number, Uint8Array>> | null} */
    this.unpacking = null;
    /** @type {Map<number, Uint8Array> | null} */
    this.embedded = null;
    /** @type {PageRef[]} */
    this.loaded = [];
    this.turn = 0;
  }

  /** False where an overview ends above it. @param {PageRef} ref */
  offers(ref) {
    return this.embedded?.has(ref.address) ?? true;
  }

  /** The page, if it can be had without waiting. @param {PageRef} ref */
  peek(ref) {
    ref.used = this.turn;
    const bytes = ref.page ? null : this.embedded?.get(ref.address);
    return bytes ? this.keep(ref, bytes) : ref.page;
  }

  /** @param {PageRef} ref @param {Uint8Array} bytes */
  keep(ref, bytes) {
    this.loaded.push(ref);
    ref.used = this.turn;
    return (ref.page = new Page(ref, bytes));
  }

  /** @param {Wish[]} wishes */
  async fulfil(wishes) {
    if (this.packed !== null) {
      this.embedded = await (this.unpacking ??= unpack(this.packed));
      return;
    }
    for (let first = 0; first < wishes.length; first += WISHES_IN_REQUEST) {
      const some = wishes.slice(first, first + WISHES_IN_REQUEST);
      const pages = await fetchPages(some);
      const attach = (/** @type {PageRef} */ ref) => {
        const bytes = pages.get(ref.address);
        if (bytes) (ref.page ?? this.keep(ref, bytes)).children.forEach(attach);
      };
      for (const { ref } of some) attach(ref);
    }
  }

  /** @param {PageRef[]} refs All must be on offer. @returns {Promise<Page[]>} */
  async load(refs) {
    const pages = refs.map((ref) => this.peek(ref));
    for (;;) {
      const absent = refs.filter((_, at) => !pages[at]);
      if (absent.length === 0) return /** @type {Page[]} */ (pages);
      if (this.embedded) throw new Error("This report is damaged.");
      await this.fulfil(absent.map((ref) => ({ ref, from: 0, to: 0, shift: NO_DEEPER })));
      refs.forEach((ref, at) => (pages[at] ??= this.peek(ref)));
    }
  }

  /** Lets go of the pages that have lain unused for longest. */
  trim() {
    if (this.loaded.length > MOST_LOADED) {
      this.loaded.sort((one, other) => other.used - one.used);
      const old = this.loaded.findIndex((ref, at) => at >= MOST_LOADED / 2 && ref.used < this.turn);
      for (const ref of old < 0 ? [] : this.loaded.splice(old)) ref.page = null;
    }
    this.turn++;
  }
}

/** @param {Contents} contents */
export const openStore = ({ embedded }) => new PageStore(embedded?.pages ?? null);
