"""Near-identical messages, merged into the commonest of them."""

from collections.abc import Sequence

_ALIKE = 0.82
"""The cosine of two sets of words: one word in six may differ, and not one in five."""
_LEADERS = 1000
"""Others merge only into the first so many, which keeps the time linear."""
_AT_ONCE = 2000


def merge_similar(messages: Sequence[str]) -> list[str]:
    """Given the commonest first, the message that stands for each."""
    if len(messages) < 2:
        return list(messages)
    import numpy as np
    from sklearn.feature_extraction.text import HashingVectorizer

    # Marks count as words, or `,: command not found` would be like every other missing command.
    vectorizer = HashingVectorizer(
        token_pattern=r"\S\S+", binary=True, alternate_sign=False, dtype=np.float32
    )
    vectors = vectorizer.transform(messages)
    first = vectors[:_LEADERS]
    alike = (first @ first.T).toarray() >= _ALIKE
    # Each must be like its leader itself: a chain of small differences would join unrelated messages.
    leaders: list[int] = []
    for n, row in enumerate(alike):
        if not row[leaders].any():
            leaders.append(n)
    columns = first[leaders].T.tocsr()
    merged = list(messages)
    for start in range(0, len(messages), _AT_ONCE):
        alike = (vectors[start : start + _AT_ONCE] @ columns).toarray() >= _ALIKE
        for n in np.flatnonzero(alike.any(axis=1)).tolist():
            merged[start + n] = messages[leaders[alike[n].argmax()]]
    return merged
