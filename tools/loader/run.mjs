// node run.mjs LOADER.wasm MODULE.irm
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
const evaluate = (file) => {
  file.forEach((byte) => instance.exports.push_byte(byte));
  return instance.exports.evaluate_input();
};

const file = readFileSync(process.argv[3]);
assert.equal(evaluate(file), 42n);
file[file.length - 9] ^= 1;
assert.equal(evaluate(file), -1n);
console.log("under Node: loaded a module, and refused a damaged one");
