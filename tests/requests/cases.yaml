# Both languages run these. `settings` are a result's, and the model is `gpt-5` or `claude` unless a
# case names one. Under a target are the body's other fields, or a part of the error's message.

- name: the shared keys
  settings: {max_tokens: 300, temperature: 0.5, top_p: 0.9}
  openai: {max_completion_tokens: 300, temperature: 0.5, top_p: 0.9}
  openai-responses: {max_output_tokens: 300, temperature: 0.5, top_p: 0.9}
  anthropic: {max_tokens: 300, temperature: 0.5, top_p: 0.9}

- name: no settings
  settings: {}
  openai: {}
  openai-responses: {}
  anthropic: {max_tokens: 4096}

- name: the default length leaves room after thinking
  settings: {thinking: {type: enabled, budget_tokens: 8000}}
  openai: "takes no 'thinking'; move config.thinking to the section of the provider that takes it"
  anthropic: {max_tokens: 12096, thinking: {type: enabled, budget_tokens: 8000}}

- name: stop
  settings: {stop: [END]}
  openai: {stop: [END]}
  openai-responses: "Responses API takes no 'stop'"
  anthropic: {max_tokens: 4096, stop_sequences: [END]}

- name: seed
  settings: {seed: 1}
  openai: {seed: 1}
  openai-responses: "takes no 'seed'"
  anthropic: "as in `anthropic: {seed: null}`"

- name: a section overrides, and its null takes away
  settings: {seed: 1, temperature: 1, openai: {temperature: 0}, anthropic: {seed: null, top_k: 3}}
  openai: {seed: 1, temperature: 0}
  anthropic: {max_tokens: 4096, temperature: 1, top_k: 3}

- name: a field of the other OpenAI API, in the section
  settings: {openai: {seed: 1}}
  openai-responses: "takes no 'seed'; change config.openai.seed"

- name: a compatible server
  settings: {model: "openai:llama3:8b", max_tokens: 9, top_k: 3, openai: {min_p: 0.1}}
  is_for_another_server: true
  openai: {model: "llama3:8b", max_tokens: 9, top_k: 3, min_p: 0.1}

- name: an open model of OpenAI's is on a compatible server
  settings: {model: gpt-oss-20b, max_tokens: 9}
  openai: {model: gpt-oss-20b, max_tokens: 9}

- name: a deployment that needs the newer name of the length
  settings: {model: support, max_tokens: 9, openai: {max_completion_tokens: 20}}
  openai: {model: support, max_completion_tokens: 20}
  openai-responses: {model: support, max_output_tokens: 20}

- name: a prefix that names the other provider
  settings: {model: "anthropic:claude-x"}
  openai: "The model 'anthropic:claude-x' is not for openai; set config.openai.model"
  anthropic: {model: claude-x, max_tokens: 4096}

- name: a section's model
  settings: {model: "anthropic:claude-x", openai: {model: o3}}
  openai: {model: o3}

- name: no model
  settings: {model: null}
  openai: names no model for openai
  anthropic: names no model for anthropic

- name: the app's model
  settings: {model: "anthropic:claude-x"}
  model: "openai:o3"
  openai-responses: {model: o3}
  anthropic: "The model 'openai:o3' is not for anthropic"

- name: a malformed config
  settings: {problem: a tool needs a name}
  openai: "config is malformed: a tool needs a name"

- name: only a system message
  settings: {}
  role: system
  anthropic: needs a message besides the system's

- name: what only the app may set
  settings:
    <<: &forbidden
      extra_headers: {X-Own: "1"}
      extraHeaders: {X-Own: "1"}
      headers: {X-Own: "1"}
      extra_query: {a: b}
      extra_body: {stream: true}
      timeout: 1
      base_url: http://127.0.0.1:1
      baseURL: http://127.0.0.1:1
      api_key: k
      workspace_id: w
      user_profile_id: u
      betas: [b]
      stream: true
      stream_options: {include_usage: true}
      messages: []
      input: []
      system: Other
      instructions: Other
      previous_response_id: r
      __proto__: {stream: true}
    of_the_app: 1
    openai: *forbidden
    anthropic: *forbidden
  openai: {}
  openai-responses: {}
  anthropic: {max_tokens: 4096}

- name: tools, strict only if they qualify
  settings:
    tool_choice: {name: a}
    tools:
      - name: a
        description: A
        parameters: &closed
          type: object
          properties: {z: {type: string}, b: {type: array, items: {type: integer}}}
          required: [z, b]
          additionalProperties: false
      - {name: b, parameters: &loose {type: object, properties: {z: {type: string}}}}
      - {name: c, parameters: *closed, strict: false, cache_control: {type: ephemeral}}
  openai:
    tool_choice: {type: function, function: {name: a}}
    tools:
      - {type: function, function: {name: a, description: A, parameters: *closed, strict: true}}
      - {type: function, function: {name: b, parameters: *loose}}
      - {type: function, function: {name: c, parameters: *closed, strict: false}}
  openai-responses:
    tool_choice: {type: function, name: a}
    tools:
      - {type: function, name: a, description: A, parameters: *closed, strict: true}
      - {type: function, name: b, parameters: *loose, strict: false}
      - {type: function, name: c, parameters: *closed, strict: false}
  anthropic:
    max_tokens: 4096
    tool_choice: {type: tool, name: a}
    tools:
      - {name: a, description: A, input_schema: *closed}
      - {name: b, input_schema: *loose}
      - {name: c, input_schema: *closed, strict: false, cache_control: {type: ephemeral}}

- name: a required call, one at a time
  settings: {tools: [{name: b, parameters: *loose}], tool_choice: required, parallel_tool_calls: false}
  openai:
    tools: [{type: function, function: {name: b, parameters: *loose}}]
    tool_choice: required
    parallel_tool_calls: false
  anthropic:
    max_tokens: 4096
    tools: [{name: b, input_schema: *loose}]
    tool_choice: {type: any, disable_parallel_tool_use: true}

- name: a choice with no tools
  settings: {tools: [], tool_choice: auto, parallel_tool_calls: true, anthropic: {tool_choice: required}}
  openai: {}
  anthropic: "takes no 'tool_choice' with no tools"

- name: a key of a tool that one API lacks
  settings: {tools: [{name: b, parameters: *loose, input_examples: [{z: a}]}]}
  openai: "takes no 'input_examples' in the tool 'b'"
  anthropic: {max_tokens: 4096, tools: [{name: b, input_schema: *loose, input_examples: [{z: a}]}]}

- name: Anthropic's built-in tool
  settings: {tools: [&search {type: web_search_20250305, name: web_search}]}
  openai-responses: "takes no tool of type 'web_search_20250305'"
  anthropic: {max_tokens: 4096, tools: [*search]}

- name: OpenAI's built-in tool
  settings: {tools: [{type: web_search}]}
  openai: "Chat Completions API takes no tool of type 'web_search'"
  openai-responses: {tools: [{type: web_search}]}
  anthropic: "takes no tool of type 'web_search'"

- name: an output, beside the other fields of its holder
  settings:
    output: *closed
    openai: {reasoning_effort: low, verbosity: low}
    anthropic: {output_config: {effort: low}}
  openai:
    response_format: {type: json_schema, json_schema: {name: output, schema: *closed, strict: true}}
    reasoning_effort: low
    verbosity: low
  openai-responses:
    text: {format: {type: json_schema, name: output, schema: *closed, strict: true}, verbosity: low}
    reasoning: {effort: low}
  anthropic:
    max_tokens: 4096
    output_config: {format: {type: json_schema, schema: *closed}, effort: low}

- name: an output with what strict modes refuse
  settings:
    output: &constrained
      type: object
      properties:
        minimum: {type: integer, description: Stars, minimum: 1, maximum: 5}
        kind: {oneOf: [{type: "null"}, {type: object, properties: {a: {type: string, format: date}}}]}
      required: [minimum, kind]
      additionalProperties: false
  openai:
    response_format: {type: json_schema, json_schema: {name: output, schema: *constrained, strict: false}}
  anthropic:
    max_tokens: 4096
    output_config:
      format:
        type: json_schema
        schema:
          type: object
          properties:
            minimum: {type: integer, description: "Stars\n\n{\"minimum\":1,\"maximum\":5}"}
            kind:
              anyOf:
                - {type: "null"}
                - {type: object, properties: {a: {type: string, format: date}}, additionalProperties: false}
          required: [minimum, kind]
          additionalProperties: false

- name: an output with a loose definition
  settings:
    output: &referring
      type: object
      properties: {a: {$ref: "#/$defs/a"}}
      required: [a]
      additionalProperties: false
      $defs: {a: *loose}
  openai-responses: {text: {format: {type: json_schema, name: output, schema: *referring, strict: false}}}

- name: an output that is a mapping
  settings: {output: &mapping {type: object, additionalProperties: {type: string}}}
  openai-responses: {text: {format: {type: json_schema, name: output, schema: *mapping, strict: false}}}
  anthropic: "takes no object with unlisted properties, or joined by allOf, in 'output'"

- name: an output that is a list
  settings: {output: &list {type: array, items: {type: string}}}
  openai: "takes no 'output' whose root is not of type object"
  openai-responses: "takes no 'output' whose root is not of type object"
  anthropic: {max_tokens: 4096, output_config: {format: {type: json_schema, schema: *list}}}

- name: JSON with no schema
  settings: {response_format: {type: json_object}}
  openai: {response_format: {type: json_object}}
  openai-responses: {text: {format: {type: json_object}}}
  anthropic: "takes no 'response_format'"

- name: what came with OpenAI's schema
  settings: {output: *closed, output_options: &options {name: order, description: D, strict: false}}
  openai: {response_format: {type: json_schema, json_schema: {schema: *closed, <<: *options}}}
  openai-responses: {text: {format: {type: json_schema, schema: *closed, <<: *options}}}
  anthropic: {max_tokens: 4096, output_config: {format: {type: json_schema, schema: *closed}}}

- name: a section's schema has only its own options
  settings: {output: *loose, output_options: *options, openai: {output: *closed, output_options: {name: b}}}
  openai-responses: {text: {format: {type: json_schema, name: b, schema: *closed, strict: true}}}

- name: a recursive output
  settings: {output: &tree {type: object, properties: {a: {type: array, items: {$ref: "#"}}}}}
  openai-responses: {text: {format: {type: json_schema, name: output, schema: *tree, strict: false}}}
  anthropic: "takes no recursive schema in 'output'"

- name: a strict tool whose definition holds itself
  settings:
    tools:
      - name: a
        strict: true
        parameters: {<<: *referring, $defs: {a: {type: array, items: {$ref: "#/$defs/a"}}}}
  anthropic: "takes no recursive schema in 'tools'"

- name: a definition that is used twice
  settings:
    output: &twice {type: array, items: {anyOf: [$ref: "#/$defs/a", $ref: "#/$defs/a"]}, $defs: {a: *closed}}
  anthropic: {max_tokens: 4096, output_config: {format: {type: json_schema, schema: *twice}}}

- name: no room after thinking
  settings: {max_tokens: 2000, thinking: {type: enabled, budget_tokens: 2000}}
  anthropic: "below 'max_tokens', which is 2000"

- name: a forced tool, with a budget for thinking
  settings: {tools: [{name: b}], tool_choice: {name: b}, thinking: {type: enabled, budget_tokens: 2000}}
  anthropic: "takes no 'tool_choice' that forces a tool"

- name: a forced tool, with adaptive thinking
  settings: {tools: [{name: b, parameters: *loose}], tool_choice: required, thinking: {type: adaptive}}
  anthropic:
    max_tokens: 4096
    tools: [{name: b, input_schema: *loose}]
    tool_choice: {type: any}
    thinking: {type: adaptive}

- name: a strict tool that does not qualify
  settings: {tools: [{name: b, strict: true, parameters: *referring}]}
  openai: "takes no 'strict' for the tool 'b', which has an object that lacks"
  openai-responses: "takes no 'strict' for the tool 'b'"

- name: a strict output that does not qualify
  settings: {output: {<<: *closed, required: [z]}, output_options: {strict: true}}
  openai: "takes no 'strict' for the output, which has the optional property 'b'"

- name: a strict output that may qualify
  settings: {output: &doubtful {<<: *closed, examples: []}, output_options: {strict: true}}
  openai-responses: {text: {format: {type: json_schema, name: output, schema: *doubtful, strict: true}}}

- name: remote MCP servers
  settings:
    tools: [{type: mcp, server_label: a, connector_id: connector_gmail, authorization: k}]
    anthropic: {tools: null, mcp_servers: [{type: url, name: a, url: "http://127.0.0.1:1"}]}
  openai-responses: "'tools' names a remote server"
  anthropic: "'mcp_servers' names a remote server"

- name: a container with a network
  settings:
    openai:
      tools: [{type: code_interpreter, container: {network_policy: {type: allowlist, allowed_domains: [a]}}}]
  openai-responses: the app adds such a server

- name: tools with an effort
  settings: {model: gpt-5.4-mini, tools: &some [{name: b, parameters: *loose}], reasoning_effort: low}
  openai: "takes no function tools while 'gpt-5.4-mini' reasons; use the target 'openai-responses'"
  openai-responses:
    model: gpt-5.4-mini
    tools: [{type: function, name: b, parameters: *loose, strict: false}]
    reasoning: {effort: low}

- name: tools with the default effort of a later model
  settings: {model: gpt-6-sol, tools: *some}
  openai: "`openai: {reasoning_effort: none}`"

- name: tools with the default effort of gpt-5.5
  settings: {model: gpt-5.5, tools: *some}
  openai: {model: gpt-5.5, tools: &functions [{type: function, function: {name: b, parameters: *loose}}]}

- name: tools with reasoning turned off
  settings: {model: gpt-5.6, tools: *some, reasoning_effort: none}
  openai: {model: gpt-5.6, tools: *functions, reasoning_effort: none}

- name: tools with an effort, on Azure's name for an old model
  settings: {model: gpt-35-turbo, tools: *some, reasoning_effort: low}
  openai: {model: gpt-35-turbo, tools: *functions, reasoning_effort: low}

- name: a choice at the top of a tool's parameters
  settings: {tools: [{name: b, parameters: {type: object, oneOf: [required: [a], required: [b]]}}]}
  anthropic: "takes no 'oneOf' at the top of the parameters of the tool 'b'"

- name: a parameter with an odd name
  settings: {tools: [{name: b, parameters: &odd {type: object, properties: {"ids[]": {}}}}]}
  anthropic: "takes no parameter named 'ids[]' in the tool 'b'"

- name: a parameter with an odd name, on a compatible server
  settings: {model: kimi, tools: [{name: b, parameters: *odd}]}
  anthropic: {model: kimi, max_tokens: 4096, tools: [{name: b, input_schema: *odd}]}

- name: an object that is joined from two
  settings:
    output:
      type: object
      properties:
        order:
          allOf:
            - {type: object, properties: {id: {type: string}}}
            - {type: object, properties: {city: {type: string}}}
  anthropic: "or joined by allOf, in 'output'"
