// A command's arguments on their way to C. Types are checked here, and ranges there.
import type { Argument, Field, Shape } from "./core.ts";

// From tl_type_tag, in include/tellus/schema.h.
const BOOL = 1;
const INT = 2;
const ENUM = 5;
const STRING = 6;
export const ENTITY = 7;
const LIST = 8;
const MAP = 9;

export function wrongType(what: string, expected: string, value: unknown): TypeError {
  const found = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  return new TypeError(`${what} must be ${expected} (got ${found})`);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) {
    return false;
  }
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || prototype === Object.prototype;
}

function toScalar(what: string, type: number, value: unknown): Argument {
  if (type === ENTITY) {
    if (value === null) {
      return null;
    }
    if (typeof value !== "number" || !Number.isSafeInteger(value) || value <= 0) {
      throw wrongType(what, "an entity's id", value);
    }
    return { entity: value };
  }
  const isText = type === ENUM || type === STRING;
  const expected = type === BOOL ? "boolean" : isText ? "string" : "number";
  if (typeof value !== expected) {
    throw wrongType(what, `a ${expected}`, value);
  }
  return value as boolean | number | string;
}

function toKey(what: string, type: number, key: string): Argument {
  if (type === INT && !/^-?\d+$/.test(key)) {
    throw new TypeError(`a key of ${what} must be an integer (got "${key}")`);
  }
  return type === INT ? Number(key) : key;
}

function toArgument(what: string, [, type, keyType, itemType]: Field, value: unknown): Argument {
  const toItem = (item: unknown) => toScalar(`an item of ${what}`, itemType, item);
  if (type === LIST) {
    if (!Array.isArray(value)) {
      throw wrongType(what, "an array", value);
    }
    return { list: Array.from(value, toItem) };
  }
  if (type === MAP) {
    if (!isRecord(value)) {
      throw wrongType(what, "a plain object", value);
    }
    const pairs = Object.entries(value);
    return { map: pairs.flatMap(([key, item]) => [toKey(what, keyType, key), toItem(item)]) };
  }
  return toScalar(what, type, value);
}

/** Gives a value for each field of the command. One that is left out takes its default. */
export function toArguments([command, fields]: Shape, args: unknown): Argument[] {
  if (!isRecord(args)) {
    throw wrongType(`the arguments of ${command}`, "a plain object", args);
  }
  for (const key of Object.keys(args)) {
    if (!fields.some(([name]) => name === key)) {
      throw new TypeError(`${command} has no argument "${key}"`);
    }
  }
  return fields.map((field) => {
    const [name] = field;
    const value = Object.hasOwn(args, name) ? args[name] : undefined;
    return value === undefined ? null : toArgument(`${command}.${name}`, field, value);
  });
}
