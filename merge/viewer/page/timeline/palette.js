// The theme's colours as the timeline needs them.
import { coloursOf } from "#heat.js";
import { Kind, KINDS } from "#lanes/kinds.js";
import { css, inkOn, mix, rgb } from "#theme.js";
import { pixelOf } from "#timeline/raster.js";

/** @import {HeatMap} from "#contents.js" */
/** @import {Rgb} from "#theme.js" */
/** @typedef {{pixel: number, stripe: number, ink: string, behindText?: string}} Paint */

// Names differ in lightness alone, so that the hue always says the kind.
const SHADES = [0, 0.13, -0.13];
const DIMMED = 0.78;
/** @type {number[]} Told by their pattern too, and not by colour alone. */
const STRIPED = [Kind.wait, Kind.unrecorded];

/** @param {Rgb} colour @param {number} lighter @returns {Rgb} */
const shade = (colour, lighter) =>
  mix(colour, lighter > 0 ? [255, 255, 255] : [0, 0, 0], Math.abs(lighter));

export class Palette {
  constructor() {
    this.ground = rgb("card");
    this.colours = KINDS.map(({ colour }) => rgb(colour));
    this.paints = this.colours.map((colour, kind) =>
      SHADES.map((lighter) =>
        this.paintOf(kind, shade(colour, STRIPED.includes(kind) ? 0 : lighter)),
      ),
    );
    this.dimmed = this.colours.map((colour, kind) => {
      return { ...this.paintOf(kind, mix(colour, this.ground, DIMMED)), ink: "" };
    });
    // A strip is too thin for stripes, so its waits are pale instead.
    this.inStrips = this.colours.with(
      Kind.wait,
      mix(this.colours[Kind.wait], [255, 255, 255], 0.42),
    );
    // Beside kernels, anything stronger would mix into mud.
    this.inGpuStrips = this.inStrips.with(
      Kind.wait,
      mix(this.colours[Kind.wait], this.ground, 0.72),
    );
    /** @type {number[][] | null} */
    this.heat = null;
    this.card = pixelOf(this.ground);
    this.band = pixelOf(rgb("band"));
    this.line = pixelOf(rgb("line"));
    this.counterRange = pixelOf(mix(rgb("counter"), this.ground, 0.55));
  }

  /** @param {HeatMap} map The job's. */
  heatOf(map) {
    return (this.heat ??= coloursOf(map, true).map((row) => row.map(pixelOf)));
  }

  /** @param {number} kind @param {Rgb} colour @returns {Paint} */
  paintOf(kind, colour) {
    const plain = { pixel: pixelOf(colour), stripe: pixelOf(colour), ink: inkOn(colour) };
    if (!STRIPED.includes(kind)) return plain;
    return { ...plain, stripe: pixelOf(mix(colour, this.ground, 0.35)), behindText: css(colour) };
  }

  /** @param {number} kind @param {number} name @param {boolean} isDimmed */
  of(kind, name, isDimmed) {
    return isDimmed ? this.dimmed[kind] : this.paints[kind][name % SHADES.length];
  }
}
