/** @param {number} n */
const two = n => String(n).padStart(2, "0");

/** @param {number} n */
export const number = n => n.toLocaleString("en-US");

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4), value = bytes / 1000 ** power;
  return `${value.toFixed(power > 0 && value < 10 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @param {string} time */
export function clock(time) {
  const at = new Date(time);
  return [at.getHours(), at.getMinutes(), at.getSeconds()].map(two).join(":");
}

/** @param {string} time */
export function day(time) {
  const at = new Date(time);
  return `${at.getFullYear()}-${two(at.getMonth() + 1)}-${two(at.getDate())}`;
}

/** @param {string} time */
export const moment = time => `${day(time)} ${clock(time)}`;

/** @param {number} seconds */
export function countdown(seconds) {
  const left = Math.max(Math.ceil(seconds), 0), minutes = Math.floor(left / 60);
  return (minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`) + ":" + two(left % 60);
}

/** @param {string} from @param {string} to */
export function span(from, to) {
  const seconds = Math.max(Math.round((Date.parse(to) - Date.parse(from)) / 1000), 0), minutes = Math.floor(seconds / 60);
  return seconds < 60 ? `${seconds} s` : minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {string} path */
export const baseName = path => path.split(/[\\/]/).findLast(Boolean) ?? path;

/** @param {string} code */
export const words = code => code.replaceAll("_", " ");

/** @param {Origin} run */
export function commandOf(run) {
  const quoted = (run.command ?? []).map(word => (/^[^\s'"]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`));
  return quoted.join(" ") || `drawbar ${run.mode ?? "run"}`;
}

/** @param {Origin} run */
export const programOf = run => baseName(run.command?.[0] ?? commandOf(run));

/** The random part, by which `drawbar trace` also knows a run. @param {string} id */
export const shortID = id => id.slice(id.lastIndexOf("-") + 1);

/** @param {string | undefined} by @param {string | undefined} via */
export function person(by, via) {
  const where = new Map([["console", " in the console"], ["terminal", " at the terminal"], ["approvals", " with drawbar approvals"]]);
  return by ? `by ${by}${where.get(via ?? "") ?? ""}` : "";
}
