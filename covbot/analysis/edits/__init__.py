"""The statement matcher: which statements of a change are new, and which are old code in another form or place.

A line diff cannot tell. Take this change:

    -total = price(order, 'net')
    -send(total)
    +with lock:
    +    total = price(order, "net")
    +send(total, urgent=True)

1. Each version is read as statements. Each has a *key* that formatting and types leave alone, so both `total = ...`
   have the same one.
2. `pairing` pairs the statements that git left untouched, and then those with equal keys between them. A pair holds
   if the statement is still in the same block, or went whole under a new header, as here.
3. `edit` keeps what is left over: `send(total)` is removed, and `with lock:` and the new `send` are added.
4. `moves` looks for the added statements among the removed ones of all files.
5. `renames` looks at statements that differ only in their names, and asks for proof that a definition was renamed.

What no step explains counts in the patch: here, two statements.
"""
