/* Decimal text straight to integers. A double holds epoch microseconds only to 250 ns. */
#include "event.h"
#include "vector.h"

#define LARGEST_NS (INT64_C(1) << 62)
#define NS_DIGITS 3
#define WORD_DIGITS 8
#define EACH_BYTE UINT64_C(0x0101010101010101)
#define LARGEST_EXPONENT 100000

static const uint64_t powers_of_ten[] = {1,      10,      100,      1000,     10000,
                                         100000, 1000000, 10000000, 100000000};

/* Adds the digits among the next eight bytes to `*value`, without a branch, and counts them. */
static inline size_t take_word_of_digits(const char *at, uint64_t *value)
{
    uint64_t digits = GUINT64_FROM_LE(load_word(at)) ^ '0' * EACH_BYTE;
    uint64_t above_nine = ((digits + 0x76 * EACH_BYTE) | digits) & 0x80 * EACH_BYTE;
    size_t count = above_nine ? __builtin_ctzll(above_nine) / 8 : WORD_DIGITS;
    /* Two shifts, because one of 64 bits is undefined. Then pairs, fours and all eight are joined.
     */
    digits = digits << (WORD_DIGITS - count) * 4 << (WORD_DIGITS - count) * 4;
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
    digits = (digits * 10000 + (digits >> 32)) & 0xFFFFFFFF;
    *value = *value * powers_of_ten[count] + digits;
    return count;
}

/* Up to sixteen digits. */
static inline size_t take_digits(const char *at, uint64_t *value)
{
    size_t count = take_word_of_digits(at, value);
    return count < WORD_DIGITS ? count : count + take_word_of_digits(at + count, value);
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

bool parse_microseconds(text written, int64_t *ns)
{
    uint64_t whole = 0, fraction = 0;
    size_t used = take_digits(written.data, &whole), decimals = 0;
    if (used && written.data[used] == '.') {
        decimals = take_word_of_digits(written.data + used + 1, &fraction);
        used += 1 + decimals;
    }
    if (G_UNLIKELY(!used || used != written.size || decimals > NS_DIGITS ||
                   whole > LARGEST_NS / 1000))
        return parse_scaled(written, NS_DIGITS, ns);
    *ns = (int64_t)(whole * 1000 + fraction * powers_of_ten[NS_DIGITS - decimals]);
    return true;
}

bool parse_integer(text written, int64_t *value)
{
    uint64_t digits = 0;
    if (!written.size)
        return false;
    if (G_UNLIKELY(take_digits(written.data, &digits) != written.size))
        return text_to_int(written, value);
    *value = (int64_t)digits;
    return true;
}
