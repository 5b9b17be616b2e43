"""Numbers as text: counts, shares, tokens, money and time."""

from store.records import Spent

UNKNOWN = "-"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + "s" * (n != 1)


def percent(share: float | None) -> str:
    """Only none and all are shown as 0 and 100."""
    if share is None:
        return UNKNOWN
    return f"{min(max(100 * share, 0.1), 99.9) if 1e-9 < share < 1 - 1e-9 else 100 * share:.1f}%"


def points(value: float) -> str:
    return f"{value:+.1f}" if round(value, 1) else f"{value:+.2f}" if round(value, 2) else "0.0"


def amount(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size * 0.99995:
            return f"{value / size:.1f}{letter}"
    return f"{value:.1f}".removesuffix(".0")


def dollars(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return f"${value:.4f}" if 0 < value < 0.01 else f"${value:.3f}" if 0 < value < 1 else f"${value:,.2f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    if seconds < 59.95:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes < 60 else f"{minutes // 60:,}h{minutes % 60:02}m"


def time_shares(spent: Spent) -> str:
    """The largest part first, and none under 1%. A `~` marks those that rest on an estimate."""
    shares = sorted(((own / spent.seconds, name) for name, own in spent.parts.items() if own), reverse=True)
    about = "~" * spent.estimated
    return ", ".join(
        f"{name} {about * (name != 'unknown')}{share:.0%}" for share, name in shares if share >= 0.01
    )


def time_parts(spent: Spent) -> str:
    """The parts of a second or more, as in `model 12s, commands 4m`."""
    about = "~" * spent.estimated
    return ", ".join(f"{name} {about}{short_duration(own)}" for name, own in spent.parts.items() if own >= 1)


def short_amount(n: int) -> str:
    """For the reviewer's narrow columns."""
    if n < 1000:
        return str(n)
    return f"{n / 1000:.{n < 9950:d}f}k" if n < 999_500 else f"{n / 1e6:.1f}M"


def short_duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f}s"
    return f"{seconds / 60:.0f}m" if seconds < 3600 else f"{seconds / 3600:.1f}h"
