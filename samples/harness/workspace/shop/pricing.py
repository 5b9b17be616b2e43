TAX = 20


def discounted(price, percent):
    return price * percent / 100


def shipping(total):
    """Free from 50 up."""
    return 0 if total > 50 else 5
