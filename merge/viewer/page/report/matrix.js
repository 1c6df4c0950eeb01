import { DataTable } from "#data_table.js";
import { choice, element, fill, note } from "#dom.js";
import { formatBytes, formatValue, roundStep, shortened } from "#format.js";
import { card } from "#report/card.js";
import { axisLabel, chart, fillCell, showScale } from "#report/chart.js";
import { colour, css, inkOn, onScale } from "#theme.js";

/** @import {Column, Matrix, MatrixCell, Summary, Unit} from "#contents.js" */
/** @typedef {{at: 2 | 3 | 4, unit: Unit}} Measure */

const [LEFT, TOP] = [76, 24];
const [LARGEST_GRID, LARGEST_CELL] = [480, 96];
const SCALE = ["scale-0", "scale-1", "scale-2", "scale-3"];

/** @type {[string, Measure][]} */
const MEASURES = [
  ["Bytes", { at: 3, unit: "bytes" }],
  ["Count", { at: 2, unit: "plain" }],
  ["Bandwidth", { at: 4, unit: "bytes_per_second" }],
];

/** @type {Record<string, string>} */
const TITLES = {
  rank: "Rank",
  gpu: "GPU",
  node: "Node",
  "mpi p2p": "MPI messages",
  "nccl p2p": "NCCL sends",
  "mpi rma": "MPI one-sided",
  "cuda copy": "CUDA copies",
  "nccl collective": "NCCL collectives",
  "mpi collective": "MPI collectives",
};

/** @type {Column[]} */
const COLUMNS = [
  { key: "from", title: "from", unit: "plain" },
  { key: "to", title: "to", unit: "plain" },
  { key: "messages", title: "count", unit: "plain" },
  { key: "bytes", title: "bytes", unit: "bytes" },
  { key: "bytes_per_s", title: "bandwidth", unit: "bytes_per_second" },
  { key: "rate_size_bytes", title: "at size", unit: "bytes" },
];

class MatrixDrawing {
  /** @param {Matrix} matrix @param {string} layer */
  constructor(matrix, layer) {
    this.matrix = matrix;
    this.layer = layer;
    this.measure = MEASURES[0][1];
    this.side = 1;
    this.scale = element("div", { class: "legend" });
  }

  cells = () => this.matrix.layers[this.layer] ?? [];

  /** @param {number} width */
  height(width) {
    return TOP + Math.min(width - LEFT, LARGEST_GRID, LARGEST_CELL * this.matrix.labels.length);
  }

  /** The scale is logarithmic where the values lie far apart. @returns {(value: number) => number} */
  chooseScale() {
    const { at, unit } = this.measure;
    const values = this.cells().map((cell) => cell[at] ?? 0);
    const most = values.reduce((high, value) => Math.max(high, value), 0);
    const least = values.reduce((low, value) => (value > 0 ? Math.min(low, value) : low), most);
    const isWide = most > 50 * least;
    const top = `${formatValue(most, unit)}${isWide ? " (log scale)" : ""}`;
    if (most > 0) showScale(this.scale, SCALE, formatValue(isWide ? least : 0, unit), top);
    else fill(this.scale);
    return (value) =>
      isWide ? Math.log(value / least) / Math.log(most / least) : value / (most || 1);
  }

  /** @param {CanvasRenderingContext2D} context @param {number} _width @param {number} height */
  draw(context, _width, height) {
    const { labels } = this.matrix;
    const side = (this.side = (height - TOP) / labels.length);
    const size = side > 8 ? side - 1 : Math.max(2, side);
    const shareOf = this.chooseScale();
    fillCell(context, colour("page"), LEFT, TOP, LEFT + height - TOP, height);
    // The largest last, as the cells of a large matrix cover each other.
    const valueOf = (/** @type {MatrixCell} */ cell) => cell[this.measure.at];
    for (const cell of this.cells().toSorted((a, b) => (valueOf(a) ?? -1) - (valueOf(b) ?? -1))) {
      const value = valueOf(cell);
      const [left, top] = [LEFT + cell[1] * side, TOP + cell[0] * side];
      const ground = value === null ? null : onScale(SCALE, shareOf(value));
      fillCell(
        context,
        ground ? css(ground) : colour("unrecorded"),
        left,
        top,
        left + size,
        top + size,
      );
      if (side < 54) continue;
      context.fillStyle = ground ? inkOn(ground) : colour("ink");
      context.textAlign = "center";
      const text = formatValue(value, this.measure.unit);
      context.fillText(text, left + size / 2, top + size / 2, size - 4);
    }
    axisLabel(context, "from ↓ to →", LEFT - 8, 10, "right");
    const short = labels.map((label) => shortened(label.split(" to ")[0], 11));
    const widest = 7 * Math.max(...short.map((label) => label.length)) + 8;
    short.forEach((label, at) => {
      const middle = (at + 0.5) * side;
      if (at % roundStep(16 / side) === 0)
        axisLabel(context, label, LEFT - 8, TOP + middle, "right");
      if (at % roundStep(widest / side) === 0 && (at > 0 || side > widest)) {
        axisLabel(context, label, LEFT + middle, 10, "center");
      }
    });
  }

  /** @param {number} x @param {number} y */
  tipAt(x, y) {
    const [from, to] = [(y - TOP) / this.side - 0.5, (x - LEFT) / this.side - 0.5];
    const distance = (/** @type {MatrixCell} */ cell) =>
      Math.max(Math.abs(cell[0] - from), Math.abs(cell[1] - to));
    const near = this.cells().filter((cell) => distance(cell) <= Math.max(0.5, 3 / this.side));
    if (near.length === 0) return null;
    const [sender, receiver, count, bytes, rate, size] = near.reduce((best, cell) =>
      distance(cell) < distance(best) ? cell : best,
    );
    const { labels, by } = this.matrix;
    const prefix = by === "rank" ? "rank " : "";
    const atSize = size === null ? "" : ` at ${formatBytes(size)}`;
    return {
      title: `${prefix}${labels[sender]} → ${prefix}${labels[receiver]}`,
      /** @type {[string, string][]} */
      facts: [
        ["Bytes", formatValue(bytes, "bytes")],
        ["Count", formatValue(count, "plain")],
        ["Bandwidth", formatValue(rate, "bytes_per_second") + atSize],
      ],
    };
  }
}

/** @param {MatrixDrawing} drawing */
function pairTable(drawing) {
  const { labels } = drawing.matrix;
  const rows = drawing.cells().map(([from, to, ...rest]) => [labels[from], labels[to], ...rest]);
  const table = new DataTable(COLUMNS, rows, 10);
  // Of bandwidths, the lowest are the news.
  table.order = { column: drawing.measure.at, sign: drawing.measure.at === 4 ? 1 : -1 };
  table.render();
  return table.root;
}

/** @param {MatrixDrawing} drawing */
function caveatsOf({ layer, matrix, measure }) {
  return [
    layer.endsWith("collective") &&
      "A collective's bytes are logical: who contributes to whom, not the library's real steps.",
    measure.at === 4 &&
      "Bandwidth is the median of the largest transfers that could be timed; grey ones had none.",
    matrix.inCell > 1 && `${matrix.inCell} neighbours share each row and each column.`,
  ];
}

/** @param {Summary} summary */
export function matrixCard({ traffic: { matrices, notes } }) {
  const title = "Communication";
  const gaps = notes.map((text) => note(text));
  const layers = Object.keys(TITLES).filter((layer) => layer in matrices[0].layers);
  if (layers.length === 0) {
    return card("matrix", title, [], note("No traffic between ranks was recorded."), ...gaps);
  }
  const drawing = new MatrixDrawing(matrices[0], layers[0]);
  const { root, redraw } = chart("Who sent how much to whom", drawing);
  const pairs = element("div", { class: "pairs" });
  /** @param {Partial<MatrixDrawing>} change */
  const set = (change) => {
    Object.assign(drawing, change);
    redraw();
    fill(pairs, pairTable(drawing), ...caveatsOf(drawing).map((text) => text && note(text)));
  };
  set({});
  /** @type {[string, string][]} */
  const layerOptions = layers.map((layer) => [TITLES[layer], layer]);
  /** @type {[string, Matrix][]} */
  const endOptions = matrices.map((matrix) => [TITLES[matrix.by], matrix]);
  return card(
    "matrix",
    title,
    [
      choice("Traffic", layerOptions, (layer) => set({ layer })),
      choice("Between", endOptions, (matrix) => set({ matrix })),
      choice("Measure", MEASURES, (measure) => set({ measure })),
    ],
    element("div", { class: "matrix" }, element("div", {}, root, drawing.scale), pairs),
    ...gaps,
  );
}
