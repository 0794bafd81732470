// Turns any text into nodes in which every character can be seen, and none can move another.

const unusual = new RegExp([
  String.raw`(?<hidden>(?:(?![ \n\t])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+)`,
  String.raw`(?<gap>[ \n\t]{2,}|[\n\t])`,
  String.raw`(?<pile>\p{M}{4,})`,
  String.raw`(?<lookalike>(?<=[a-zA-Z])[\p{sc=Cyrillic}\p{sc=Greek}]{1,32}|[\p{sc=Cyrillic}\p{sc=Greek}]{1,32}(?=[a-zA-Z]))`,
].join("|"), "gu");

const longestRun = 3; // of hidden characters or of line ends; more would push the rest out of view
const widestGap = 48;
const mostMarks = 2000; // the rest are spelled out as plain text, which costs no element

/** @param {string} character */
const codeOf = character => "U+" + (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");

/** Unicode's tag characters mirror ASCII, and a model reads them. @param {string} text */
export function spelledBy(text) {
  const codes = [...text].map(c => (c.codePointAt(0) ?? 0) - 0xe0000);
  return codes.filter(code => code >= 0x20 && code < 0x7f).map(code => String.fromCodePoint(code)).join("");
}

/** @param {string} className @param {string} text @param {string} title */
function span(className, text, title) {
  const element = Object.assign(document.createElement("span"), { className, title });
  element.append(text);
  return element;
}

/** @param {string} run @returns {string} */
function nameHidden(run) {
  const characters = [...run], spelled = spelledBy(run);
  if (spelled) return `${characters.length} hidden: ${spelled}`;
  if (characters.length > longestRun) return `${codeOf(characters[0])} and ${characters.length - 1} more`;
  return characters.map(codeOf).join(" ");
}

/** Returns "" for white space that can stay as it is. @param {string} gap @param {boolean} lines */
function nameGap(gap, lines) {
  const ends = gap.split("\n").length - 1;
  if (ends > longestRun) return `${ends} line ends`;
  if (gap.replaceAll("\t", "    ").length > widestGap) return `${gap.length} spaces`;
  return lines || !/[\n\t]/.test(gap) ? "" : JSON.stringify(gap).slice(1, -1);
}

/**
 * @param {string} text
 * @param {boolean} lines whether line ends stay line ends
 * @returns {(Node | string)[]}
 */
export function visible(text, lines = false) {
  if (lines) text = text.replaceAll("\r\n", "\n");
  const nodes = [];
  let plain = "", at = 0;
  for (const match of text.matchAll(unusual)) {
    const { hidden, gap, pile, lookalike } = match.groups ?? {};
    const name = hidden ? nameHidden(hidden) : gap ? nameGap(gap, lines) : pile ? `${[...pile].length} stacked marks` : codeOf(lookalike);
    if (!name) continue;
    plain += text.slice(at, match.index);
    at = match.index + match[0].length;
    if (nodes.length >= 2 * mostMarks) {
      plain += `<${name}>`;
      continue;
    }
    nodes.push(plain, lookalike
      ? span("lookalike", lookalike, `${name}: not a Latin letter`)
      : span(gap ? "hidden gap" : "hidden", name, "Not visible in the original"));
    plain = lines && gap?.includes("\n") ? "\n" : "";
  }
  return [...nodes, plain + text.slice(at)];
}
