// The public types that the table of methods does not give.

/** @import { WsserverError } from "./errors.js" */
/** @import { Draft, WriteParams } from "./generated/methods.js" */
/** @import { FileProblem, ListedSuite, ToolCall } from "./generated/results.js" */
/** @import { AiSdkOptions, AiSdkRequest } from "./requests/ai-sdk.js" */

/**
 * @typedef {Record<string, any>} Json
 * @typedef {"connecting" | "open" | "unauthorized" | "closed"} State
 *
 * @typedef {object} Options
 * @property {string | undefined} [token]
 * @property {string | undefined} [name] Lists its watches among the server's clients, and has them confirm updates.
 * @property {boolean | undefined} [counted] If false, its gets and renders do not count as uses of a prompt.
 * @property {number | undefined} [timeout] Milliseconds that a call may take, waiting to connect included.
 * @property {number | undefined} [heartbeat] A connection that is silent for twice this many milliseconds is given up.
 * @property {((direction: "sent" | "received", text: string) => void) | undefined} [onFrame] Never sees a token.
 *
 * @typedef {object} ReplicaOptions
 * @property {string | undefined} [label] By default, `production`.
 * @property {string | URL | Store | undefined} [cache] Where it keeps its prompts, to start with no server. A path needs Node.
 * @property {object | undefined} [fallback] The parsed JSON of a bundle, served until the server answers.
 *
 * @typedef {{getItem(key: string): unknown, setItem(key: string, value: string): unknown}
 *   | {get(key: string): unknown, set(key: string, value: string): unknown}
 *   | {get(key: string): unknown, put(key: string, value: string): unknown}} Store
 *   Such as localStorage, a Map, or Cloudflare's KV. Its methods may be async.
 *
 * @typedef {object} Edit
 * @property {"set" | "insert" | "remove" | "move"} op
 * @property {(string | number)[]} path In the form, such as `["blocks", 0, "text"]`.
 * @property {any} [value] For `set` and `insert`.
 * @property {string | number} [to] For `move`: an item's new index, or a key's new name.
 *
 * @typedef {object} Argument
 * @property {string} name
 * @property {string} type
 * @property {boolean} required
 * @property {string} [description]
 * @property {any} [default]
 * @property {any[]} [choices]
 * @property {string[]} [suggestions]
 *
 * @typedef {object} Prompt
 * @property {string} name
 * @property {string} digest
 * @property {string[]} tags
 * @property {Argument[]} arguments
 * @property {number} [version]
 * @property {string} [title]
 * @property {string} [description]
 * @property {string} [path] In a watch: its file. A Python function has none.
 *
 * @typedef {object} Message
 * @property {string} role
 * @property {string | Json} content Text, or an MCP content block.
 * @property {Json} [original] A history's entry as it was passed in, if MCP cannot express it.
 * @property {boolean} [cache] Whether Anthropic's cache breakpoint follows it.
 *
 * @typedef {ResultData & Conversions} Result
 *
 * @typedef {object} ResultData
 * @property {string} name
 * @property {string} text The text messages, with a blank line between them.
 * @property {Message[]} messages
 * @property {string} digest
 * @property {Json} config As it is written.
 * @property {Json} settings What `config` asks of a model call, in the same form for every provider.
 * @property {string[]} ignored
 * @property {string[]} missing The keys that the template printed and the data lacks.
 * @property {string} [label] The one that was asked for, unless a version was.
 * @property {number} [version]
 * @property {string} [description]
 * @property {string} [key] The one that was given. Not enumerable, so it stays out of logs.
 *
 * @typedef {string | number | bigint} Key Such as a user's id. It decides the side of a canary.
 * @typedef {{key?: Key | null}} GetOptions
 * @typedef {object} ReportOptions
 * @property {Key | null} [key]
 * @property {boolean} [ok]
 * @property {Record<string, number | bigint | boolean>} [metrics] A boolean counts as 1 or 0.
 * @property {object | null} [response] An SDK's reply. Only its tokens and its model are taken.
 *
 * @typedef {(error: WsserverError) => void} OnError
 *
 * @typedef {object} Conversions Not enumerable, so a spread or stringified result is only data.
 *   Each function throws TypeError for what its API cannot take.
 * @property {ToRequest} request All the parameters of a model call: never a header, URL, key or timeout.
 * @property {(options?: ConversionOptions) => ChatMessage[]} toOpenAI
 * @property {(options?: ConversionOptions) => ResponsesItem[]} toOpenAIResponses
 * @property {(options?: ConversionOptions) => AnthropicParams} toAnthropic
 * @property {Record<string, string>} traceAttributes For a span. It has no argument's value.
 *
 * @typedef {object} ConversionOptions
 * @property {boolean | undefined} [dropReasoning] Leave out another API's reasoning, rather than throw.
 *
 * @typedef {ConversionOptions & {model?: string | undefined}} RequestOptions `model` replaces the prompt's.
 * @typedef {{
 *   (target: "openai", options?: RequestOptions): ChatRequest,
 *   (target: "openai-responses", options?: RequestOptions): ResponsesRequest,
 *   (target: "anthropic", options?: RequestOptions): AnthropicRequest,
 *   (target: "ai-sdk", options: AiSdkOptions): AiSdkRequest,
 * }} ToRequest
 *
 * @typedef {FileProblem} Problem
 * @typedef {ListedSuite} Suite
 *
 * @typedef {object} Change
 * @property {number} revision
 * @property {Prompt[]} put
 * @property {string[]} deleted
 * @property {boolean} reset Whether the source's history was replaced, as by a restore.
 * @property {ReadonlyMap<string, Prompt>} prompts All that the label now serves.
 * @property {ReadonlyMap<string, Candidate>} candidates Those of the canaries that it runs.
 * @property {Problem[]} problems A folder's broken files.
 *
 * @typedef {Prompt & {canary: {share: number, since: number, guard: boolean}}} Candidate
 *   `share` is of 10,000 keys.
 *
 * @typedef {WriteParams & WriteExtras} WriteOptions
 * @typedef {object} WriteExtras
 * @property {string} [label] For a write that does not take it as an argument.
 * @property {boolean} [queue] If false, fail with Unavailable rather than wait for a connection.
 *
 * @typedef {WriteOptions & {prune?: boolean}} RevertOptions
 *
 * @typedef {object} HistoryOptions
 * @property {string} [label]
 * @property {string} [author]
 * @property {number | string | Date} [since] A revision, a time, or a span such as "2h".
 * @property {number} [limit]
 * @property {string} [cursor]
 *
 * @typedef {object} CanaryOptions
 * @property {number} [percent] Below 100, it starts a canary, or changes the share of one.
 * @property {boolean} [guard] If false, the canary is not rolled back when it proves worse.
 * @property {number[]} [ramp] The percents that it widens through by itself, before it completes.
 * @property {number | string} [hold] The least time at each: seconds, or text such as "10m".
 * @property {string[]} [limits] Such as "output_tokens<+25%".
 * @property {Key[]} [keys] These get the candidate whatever the share. Only their hashes are sent.
 *
 * @typedef {Omit<Draft, "name" | "text">} DraftOptions
 *
 * @typedef {object} EditOptions For publishing partials.
 * @property {Record<string, string[]>} [replaces] By path, the digests of the copies that were edited.
 * @property {string} [fillFrom] A label to take the prompts from that have never had `label`.
 *
 * @typedef {object} EarlierTurn An answer, and what the model was told next.
 * @property {string} text
 * @property {ToolCall[]} [toolCalls]
 * @property {string[]} [results] One for each call.
 * @property {string} [message] The user's.
 *
 * @typedef {object} ModelOptions
 * @property {string} [model] One that the server lists.
 * @property {string} [text] A draft's whole file, to use in place of a version.
 * @property {AbortSignal} [signal] Aborting stops the model.
 */

// What the conversions write. An entry that passes unchanged may be any other that its API has.
/**
 * @typedef {{type: "text", text: string}} ChatText
 * @typedef {ChatText
 *   | {type: "image_url", image_url: {url: string}}
 *   | {type: "input_audio", input_audio: {data: string, format: "wav" | "mp3"}}
 *   | {type: "file", file: {filename?: string, file_data?: string, file_id?: string}}} ChatPart
 * @typedef {{id: string, type: "function", function: {name: string, arguments: string}}
 *   | {id: string, type: "custom", custom: {name: string, input: string}}} ChatToolCall
 * @typedef {{role: "system", content: string | ChatText[]}
 *   | {role: "developer", content: string | ChatText[]}
 *   | {role: "user", content: string | ChatPart[]}
 *   | {role: "assistant", content: string | ChatText[] | null, tool_calls?: ChatToolCall[]}
 *   | {role: "tool", content: string | ChatText[], tool_call_id: string}} ChatMessage
 *
 * @typedef {{type: "input_text", text: string}
 *   | {type: "input_image", image_url: string, detail: "auto" | "low" | "high"}
 *   | {type: "input_file", filename?: string, file_data?: string, file_url?: string, file_id?: string}} ResponsesPart
 * @typedef {{type?: "message", role: "system" | "developer" | "user" | "assistant", content: string | ResponsesPart[]}
 *   | {type: "function_call", call_id: string, name: string, arguments: string}
 *   | {type: "custom_tool_call", call_id: string, name: string, input: string}
 *   | {type: "function_call_output", call_id: string, output: string | ResponsesPart[]}
 *   | {type: "custom_tool_call_output", call_id: string, output: string | ResponsesPart[]}} ResponsesItem
 *
 * @typedef {{cache_control?: {type: "ephemeral", ttl?: "5m" | "1h"}}} Breakpoint
 * @typedef {{type: "text", text: string} & Breakpoint} AnthropicText
 * @typedef {{type: "url", url: string}} UrlSource
 * @typedef {{type: "base64", media_type: "image/jpeg" | "image/png" | "image/gif" | "image/webp", data: string}} ImageSource
 * @typedef {{type: "base64", media_type: "application/pdf", data: string}} PdfSource
 * @typedef {AnthropicText
 *   | ({type: "image", source: UrlSource | ImageSource} & Breakpoint)
 *   | ({type: "document", source: UrlSource | PdfSource, title?: string} & Breakpoint)} AnthropicContent
 * @typedef {AnthropicContent
 *   | ({type: "tool_use", id: string, name: string, input: Json} & Breakpoint)
 *   | ({type: "tool_result", tool_use_id: string, content?: string | AnthropicContent[], is_error?: boolean} & Breakpoint)} AnthropicBlock
 * @typedef {{role: "user" | "assistant", content: string | AnthropicBlock[] | any[]}} AnthropicMessage
 *   A program may add the SDK's own blocks, of which there are ever more kinds.
 * @typedef {{system?: string | AnthropicText[], messages: AnthropicMessage[]}} AnthropicParams
 */

// What `request` writes. Each lacks `stream`, so a type checker knows which reply an SDK gives.
/**
 * @typedef {{model: string, temperature?: number, top_p?: number, tools?: any[], tool_choice?: any}} AnyRequest
 * @typedef {AnyRequest & {messages: ChatMessage[], max_completion_tokens?: number, max_tokens?: number, stop?: string[], response_format?: any}} ChatRequest
 * @typedef {AnyRequest & {input: ResponsesItem[], max_output_tokens?: number, text?: any}} ResponsesRequest
 * @typedef {AnyRequest & AnthropicParams & {max_tokens: number, stop_sequences?: string[], output_config?: any}} AnthropicRequest
 */

export {};
