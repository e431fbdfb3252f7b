// Generated from web/client/ by `python -m tests.generate`. Do not edit.
export * from "./types/index.js";
