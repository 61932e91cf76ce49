/* Decimal text straight to integers. A double holds epoch microseconds only to 250 ns. */
#include "event.h"
#include "vector.h"

#define LARGEST_NS (INT64_C(1) << 62)
#define NS_DIGITS 3
#define WORD_DIGITS 8
#define WORD_SCALE 100000000
#define EACH_BYTE UINT64_C(0x0101010101010101)
#define LARGEST_EXPONENT 100000

/* The value of up to eight digits, without a branch. Any other byte among them marks `*strays`. */
static inline uint64_t word_of_digits(const char *at, size_t count, uint64_t *strays)
{
    uint64_t digits = GUINT64_FROM_LE(load_word(at)) ^ '0' * EACH_BYTE;
    /* Two shifts, because one of 64 bits is undefined. */
    digits = digits << (WORD_DIGITS - count) * 4 << (WORD_DIGITS - count) * 4;
    *strays |= ((digits + 0x76 * EACH_BYTE) | digits) & 0x80 * EACH_BYTE;
    /* Join neighbours into pairs, then fours, then all eight. */
    digits = (digits * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FF;
    digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFF;
    return (digits * (UINT64_C(10000) << 32 | 1)) >> 32;
}

/* The same for up to sixteen. */
static inline uint64_t value_of_digits(const char *at, size_t count, uint64_t *strays)
{
    if (count <= WORD_DIGITS)
        return word_of_digits(at, count, strays);
    size_t leading = count - WORD_DIGITS;
    return word_of_digits(at, leading, strays) * WORD_SCALE +
           word_of_digits(at + leading, WORD_DIGITS, strays);
}

static size_t count_digits(text rest)
{
    size_t count = 0;
    while (count < rest.size && g_ascii_isdigit(rest.data[count]))
        count++;
    return count;
}

/* Keeps the first `kept` digits of whole and fraction together, and rounds at the next. */
static bool round_digits(text whole, text fraction, int64_t kept, int64_t *value)
{
    int64_t total = 0, written = (int64_t)(whole.size + fraction.size);
    for (int64_t at = 0; at <= kept && (at < written || total); at++) {
        int digit = at >= written              ? 0
                    : at < (int64_t)whole.size ? whole.data[at] - '0'
                                               : fraction.data[at - whole.size] - '0';
        if (at < kept && total > LARGEST_NS / 10)
            return false;
        total = at < kept ? total * 10 + digit : total + (digit >= 5);
    }
    *value = total;
    return true;
}

/* Any JSON number, times ten to the power of `scale`. */
static G_GNUC_NO_INLINE bool parse_scaled(text rest, int scale, int64_t *value)
{
    bool negative = text_starts_with(rest, "-");
    rest = text_after(rest, negative);
    text whole = {rest.data, count_digits(rest)}, fraction = {0};
    rest = text_after(rest, whole.size);
    if (text_starts_with(rest, ".")) {
        fraction = (text){rest.data + 1, count_digits(text_after(rest, 1))};
        rest = text_after(rest, 1 + fraction.size);
    }
    int64_t exponent = 0;
    if (rest.size &&
        (g_ascii_tolower(*rest.data) != 'e' || !text_to_int(text_after(rest, 1), &exponent)))
        return false;
    exponent = CLAMP(exponent, -LARGEST_EXPONENT, LARGEST_EXPONENT);
    if (!(whole.size + fraction.size) ||
        !round_digits(whole, fraction, (int64_t)whole.size + exponent + scale, value))
        return false;
    *value = negative ? -*value : *value;
    return true;
}

/* Writers that print doubles in full give many more decimals than three. They only round. */
static inline uint64_t fraction_ns(const char *at, size_t decimals, uint64_t *strays)
{
    static const uint64_t scales[NS_DIGITS + 1] = {0, 100, 10, 1};
    if (G_LIKELY(decimals <= NS_DIGITS))
        return word_of_digits(at, decimals, strays) * scales[decimals];
    value_of_digits(at + NS_DIGITS, decimals - NS_DIGITS, strays);
    return word_of_digits(at, NS_DIGITS, strays) + (at[NS_DIGITS] >= '5');
}

bool parse_microseconds(text written, int64_t *ns)
{
    uint64_t points = match_bits(load_vector(written.data) == '.') |
                      (written.data[VECTOR_BYTES] == '.') << VECTOR_BYTES;
    size_t whole_digits =
        __builtin_ctzll(points | UINT64_C(1) << MIN(written.size, 2 * VECTOR_BYTES));
    size_t decimals = written.size - whole_digits - (whole_digits < written.size);
    if (G_UNLIKELY(whole_digits - 1 >= 2 * WORD_DIGITS || decimals > NS_DIGITS + 2 * WORD_DIGITS))
        return parse_scaled(written, NS_DIGITS, ns);
    uint64_t strays = 0, whole = value_of_digits(written.data, whole_digits, &strays);
    uint64_t fraction = fraction_ns(written.data + whole_digits + 1, decimals, &strays);
    if (G_UNLIKELY(strays || whole > LARGEST_NS / 1000))
        return parse_scaled(written, NS_DIGITS, ns);
    *ns = (int64_t)(whole * 1000 + fraction);
    return true;
}

text without_zero_fraction(text written)
{
    size_t size = written.size;
    while (size > 0 && written.data[size - 1] == '0')
        size--;
    return size > 1 && written.data[size - 1] == '.' ? (text){written.data, size - 1} : written;
}

bool parse_integer(text written, int64_t *value)
{
    uint64_t strays = written.size - 1 >= 2 * WORD_DIGITS;
    uint64_t digits = strays ? 0 : value_of_digits(written.data, written.size, &strays);
    if (G_UNLIKELY(strays))
        return text_to_int(without_zero_fraction(written), value);
    *value = (int64_t)digits;
    return true;
}
