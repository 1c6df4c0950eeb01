// Light and dark. The colours themselves are in base.css.

/** @typedef {[red: number, green: number, blue: number]} Rgb */

const STORED = "tcmpi-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
/** @type {(() => void)[]} */
const listeners = [];
/** @type {Map<string, string>} */
const known = new Map();

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  known.clear();
  for (const listener of listeners) listener();
}

/** A mail program's preview has none. @template Result @param {(storage: Storage) => Result} use */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

export function followSystemTheme() {
  const chosen = withStorage((storage) => storage.getItem(STORED));
  setTheme(chosen ? chosen === "dark" : systemIsDark.matches);
  systemIsDark.addEventListener("change", () => setTheme(systemIsDark.matches));
}

export function switchTheme() {
  const dark = document.documentElement.dataset.theme !== "dark";
  setTheme(dark);
  withStorage((storage) => storage.setItem(STORED, dark ? "dark" : "light"));
}

/** @param {() => void} listener */
export function onThemeChange(listener) {
  listeners.push(listener);
}

/** @param {string} name @returns {string} "#rrggbb" */
export function colour(name) {
  const value =
    known.get(name) ??
    getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  known.set(name, value);
  return value;
}

/** @param {string} name @returns {Rgb} */
export function rgb(name) {
  const bits = parseInt(colour(name).slice(1), 16);
  return [bits >> 16, (bits >> 8) & 255, bits & 255];
}

/** @param {Rgb} from @param {Rgb} to @param {number} share @returns {Rgb} */
export function mix(from, to, share) {
  return /** @type {Rgb} */ (from.map((part, at) => Math.round(part + (to[at] - part) * share)));
}

/** @param {string[]} names The colours at equal steps. @param {number} share @returns {Rgb} */
export function onScale(names, share) {
  const place = Math.max(0, Math.min(1, share)) * (names.length - 1);
  const step = Math.min(names.length - 2, Math.floor(place));
  return mix(rgb(names[step]), rgb(names[step + 1]), place - step);
}

/** @param {Rgb} parts */
export const css = (parts) => `rgb(${parts.join(" ")})`;

/** Black or white, whichever reads better on it. @param {Rgb} ground */
export function inkOn(ground) {
  const [red, green, blue] = ground.map((part) => (part / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.24 ? "#0b0d10" : "#ffffff";
}
