trim_blocks: true
