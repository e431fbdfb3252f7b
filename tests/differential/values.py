"""Makes a JavaScript caller's arguments at random, for the names that grammar.py uses."""

WORDS = (
    *("a", "B", "b", "two words", "A line\nand-another (one)\r\n", " padded ", "", "\n", "12"),
    *("-1.50", "1_0", "1e2", "é", "😀", "a😀b", "\uffee", "日本語", "it's", '"q"', "'\"\\", "<&>"),
    *("```", "$&", "\x00\x7f", "\x1c\x85", "\ufeff", "\xa0\u2028", "ΟΔΟΣ", "İx", "aßǅ", "%s"),
)
NUMBERS = (0, 1, 2, 3, -1, 30, 0.5, 1.5, 2.5, -2.675, 0.1, 1e-7, 1234567.891, 1e21)
KEYS = ("key", "a", "B", "10", "2", "items", "__proto__", "constructor", "toString", "😀", "é")
# What JSON lacks, or JavaScript cannot hold exactly. Some uses of these are refused.
ODD = (
    *({"$date": "2026-01-02T03:04:05Z"}, {"$bigint": "9007199254740993"}, {"$bigint": "7"}),
    *({"$set": [2, 1]}, {"$map": [["b", 1], ["1", 2]]}, '["a", 1.0]', '{"key": 1}', 2**53 - 1),
)
PICTURES = ("https://example.com/a.png", "data:image/png;base64,iVBORw0KGgo=", "a.png")
CHATS = (
    [],
    [{"role": "user", "content": "Hi 😀"}, {"role": "assistant", "content": "Ho", "cache": True}],
    [{"role": "tool", "content": "3", "tool_call_id": "1"}],
)


def arguments(random):
    def word():
        # Long text takes steps to read.
        return random.choice(WORDS) * (random.randint(30, 300) if random.random() < 0.04 else 1)

    def number():
        return random.choice(NUMBERS)

    def some(make):
        return [make() for _ in range(random.choice((0, 1, 2, 3, 3, 3, 9)))]

    def anything(depth=2):
        if random.random() < 0.01:
            return random.choice(ODD)
        makers = [word, word, number, lambda: random.choice((True, False, None))]
        if depth:
            makers += [lambda: some(lambda: anything(depth - 1)), lambda: record(depth - 1)]
        return random.choice(makers)()

    def record(depth):
        return dict(some(lambda: (random.choice(KEYS), anything(depth))))

    def person():
        extras = random.choice(({}, {"on": True}, {"on": None, "tags": some(word)}))
        return {"name": word(), "age": number(), **extras}

    given = {
        "s": word(),
        "t": random.choices((word, number, lambda: random.choice(ODD)), (18, 1, 1))[0](),
        "n": random.randint(-2, 4),
        "f": number(),
        "flag": random.random() < 0.5,
        "words": some(word),
        "numbers": some(number),
        "mixed": some(anything),
        "people": [person(), *some(person)],
        "data": record(1) | {"key": word(), "picture": random.choice(PICTURES)},
        "x": anything(),
        "v": anything(),
        "chat": random.choice(CHATS),
    }
    return {name: value for name, value in given.items() if random.random() < 0.98}


def limits(random):
    """Mostly the defaults."""
    steps, size = {"max_loop_steps": random.randint(1, 60)}, random.randint(1, 300)
    return random.choices(({}, steps, {"max_render_bytes": size}), (8, 1, 1))[0]
