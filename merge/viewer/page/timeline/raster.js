// Pixels that are set directly. A hundred thousand small rectangles take a canvas too long.

/** @import {Rgb} from "#theme.js" */

/** As a little-endian machine lays it out. @param {Rgb} parts */
export const pixelOf = ([red, green, blue]) => (255 << 24) | (blue << 16) | (green << 8) | red;

export class Raster {
  constructor() {
    this.image = new ImageData(1, 1);
    this.pixels = new Int32Array(this.image.data.buffer);
    this.scale = 1;
  }

  /** @param {number} width @param {number} height Both in the screen's pixels. @param {number} pixel */
  clear(width, height, pixel) {
    if (width !== this.image.width || height !== this.image.height) {
      this.image = new ImageData(width, height);
      this.pixels = new Int32Array(this.image.data.buffer);
    }
    this.scale = devicePixelRatio;
    this.pixels.fill(pixel);
  }

  /**
   * In CSS pixels, and at least one of the screen's each way.
   * @param {number} left @param {number} top @param {number} right @param {number} bottom
   * @param {number} pixel @param {number} stripe A second colour for diagonal stripes.
   */
  fill(left, top, right, bottom, pixel, stripe = pixel) {
    const { pixels, scale } = this;
    const { width, height } = this.image;
    const firstX = Math.round(left * scale);
    const firstY = Math.round(top * scale);
    const x0 = Math.min(width, Math.max(0, firstX)) | 0;
    const x1 = Math.max(0, Math.min(width, Math.max(firstX + 1, Math.round(right * scale)))) | 0;
    const y1 = Math.min(height, Math.max(firstY + 1, Math.round(bottom * scale))) | 0;
    const period = Math.round(6 * scale);
    for (let y = Math.max(0, firstY) | 0; y < y1; y++) {
      const line = y * width;
      if (stripe !== pixel) {
        for (let x = x0; x < x1; x++)
          pixels[line + x] = (x + y) % period < period / 3 ? stripe : pixel;
      } else if (x1 - x0 > 24) {
        pixels.fill(pixel, line + x0, line + x1);
      } else {
        for (let x = x0; x < x1; x++) pixels[line + x] = pixel;
      }
    }
  }

  /** Across the whole width. @param {number} top @param {number} bottom @param {Int32Array} columns */
  fillColumns(top, bottom, columns) {
    const { pixels, scale } = this;
    const { width, height } = this.image;
    const first = Math.max(0, Math.round(top * scale)) * width;
    const end = Math.min(height, Math.round(bottom * scale)) * width;
    if (first >= end) return;
    const perPixel = columns.length / width;
    for (let x = 0; x < width; x++) pixels[first + x] = columns[(x * perPixel) | 0];
    for (let line = first + width; line < end; line += width)
      pixels.copyWithin(line, first, first + width);
  }
}
