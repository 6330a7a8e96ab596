// Reads what the reader typed or pasted.
import { ApiError, parseExactly } from "../app/api.js";

/** @param {string} message */
const invalid = (message) => new ApiError("INVALID_ARGUMENT", message);

/** @param {string} what @param {string} text */
export function parseJson(what, text) {
  try {
    return parseExactly(text);
  } catch (error) {
    throw invalid(`${what} is not JSON: ${/** @type {Error} */ (error).message}`);
  }
}

/**
 * Takes a JSON array, a JSONL row, what Python or NumPy prints, or numbers from a spreadsheet.
 * @param {string} text
 */
export function parseVector(text) {
  if (text.trimStart().startsWith("{")) {
    const row = parseJson("the row", text);
    const vector = row.vector ?? row.embedding;
    if (Array.isArray(vector)) return vector;
    throw invalid('the row has no "vector" that is a list of numbers');
  }
  const words =
    text.replace(/\b(array|tensor|np\.float\d+|dtype=[\w.]+)/g, "").match(/[^\s,;[\]()]+/g) ?? [];
  return words.map((word) => {
    if (word === "...")
      throw invalid("the vector was shortened with “...”; print all of it, as with tolist()");
    const value = Number(word);
    if (Number.isFinite(value)) return value;
    throw invalid(`the vector has “${word.slice(0, 40)}”, which is not a number`);
  });
}
