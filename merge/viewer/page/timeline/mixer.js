// One colour for each column, from the shares of the kinds in it.

/** @import {Rgb} from "#theme.js" */
/** @import {Columns} from "#timeline/columns.js" */

export class Mixer {
  /** @param {number} count @param {Rgb} ground */
  constructor(count, ground) {
    this.ground = ground;
    this.parts = [0, 1, 2, 3].map(() => new Float32Array(count));
    this.pixels = new Int32Array(count);
  }

  /**
   * The result is valid until the next call.
   * @param {Columns} columns
   * @param {number[]} kinds Where the shares pass one, the first get their room.
   * @param {Rgb[]} colours By kind.
   * @param {number} dimmed The strength of the columns that are not bright.
   */
  mix({ shares, bright }, kinds, colours, dimmed) {
    const { pixels, ground } = this;
    const [red, green, blue, taken] = this.parts.map((part) => part.fill(0));
    for (const kind of kinds) {
      const ofKind = shares[kind];
      const [toRed, toGreen, toBlue] = colours[kind].map((part, at) => part - ground[at]);
      for (let at = 0; at < pixels.length; at++) {
        const share = Math.min(1 - taken[at], ofKind[at]);
        taken[at] += share;
        red[at] += share * toRed;
        green[at] += share * toGreen;
        blue[at] += share * toBlue;
      }
    }
    const [groundRed, groundGreen, groundBlue] = ground;
    for (let at = 0; at < pixels.length; at++) {
      const strength = bright[at] ? 1 : dimmed;
      pixels[at] =
        (255 << 24) |
        ((groundBlue + strength * blue[at]) << 16) |
        ((groundGreen + strength * green[at]) << 8) |
        (groundRed + strength * red[at]);
    }
    return pixels;
  }
}
