"""From bytes to a parsed page, and the one description of it that all else reads.

`document.Page` is the way in. It decodes the bytes (`encoding`), checks the limits (`markup`) and
parses. Each part of its description is made when first asked for, and kept: `blocks`, `boxes`,
`headline`, `json_ld` and `shells`. `landmarks` places the content among the boxes, given the blocks
that were kept. `visibility`, `lexicon`, `stamps` and `dates` say what markup and words mean.
"""
