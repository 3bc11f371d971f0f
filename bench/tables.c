/* bench/tables.c: the shapes of spill-generate that are CSV with a header, JSON Lines or a log. */
#include "generate.h"

enum {
    REGIONS = 200,
    COUNTRIES = 60,
    STOPS_PER_TRIP = 40,
    STOP_TIME_BYTES = 48,
    BYTES_PER_CUSTOMER = 72,
    BYTES_PER_VISITOR = 500,
    WIDE_COLUMNS = 100,
};

static uint64_t below(row *at, uint64_t bound)
{
    return next_random(&at->random) % bound;
}

/* The same for the same key. */
static char *put_name(char *out, uint64_t key)
{
    uint64_t bits = next_random(&key);
    return put_token(out, bits >> 2, 6 + bits % 4);
}

static char *put_pairs(char *out, row *at, const uint64_t bounds[3], char between)
{
    for (size_t i = 0; i < 3; i++) {
        uint64_t number = 1 + below(at, bounds[i]);
        *out++ = (char)('0' + number / 10);
        *out++ = (char)('0' + number % 10);
        *out++ = between;
    }
    return out - 1;
}

static char *put_date(char *out, row *at)
{
    return put_pairs(put_text(out, "20"), at, (const uint64_t[]){25, 12, 28}, '-');
}

/* Half of the names have a comma, and some notes a quote or a line end. */
char *put_order(char *out, row *at)
{
    static const char *const states[] = {",paid,", ",paid,", ",open,", ",refunded,"};
    static const char *const notes[] = {", ", " \"\"as is\"\" ", "\n", " "};
    if (at->number == 0)
        return put_text(out, "id,date,customer,region,status,amount,note");
    out = put_text(put_date(put_text(put_number(out, at->number), ","), at), ",");
    uint64_t customer = below(at, 1000000);
    if (customer % 2 == 0)
        out = put_text(put_name(put_text(put_name(put_text(out, "\""), customer), ", "), ~customer),
                       "\"");
    else
        out = put_name(out, customer);
    out = put_text(put_name(put_text(out, ","), below(at, REGIONS)), states[below(at, 4)]);
    out = put_text(put_number(out, below(at, 100000)), ",");
    uint64_t note = below(at, 16);
    if (note >= COUNT(notes))
        return put_name(out, at->random);
    out = put_text(put_name(put_text(out, "\""), at->random), notes[note]);
    return put_text(put_name(out, ~at->random), "\"");
}

static char *put_email(char *out, uint64_t key)
{
    out = put_name(put_text(put_name(out, key), "."), ~key);
    return put_text(put_name(put_text(out, "@"), key % 1000), ".com");
}

char *put_customer(char *out, row *at)
{
    if (at->number == 0)
        return put_text(out, "id,name,email,city,joined");
    out = put_name(put_text(put_number(out, at->number), ","), at->random);
    out = put_name(put_text(out, " "), ~at->random);
    out = put_email(put_text(out, ","), at->number);
    out = put_name(put_text(out, ","), below(at, 10000));
    return put_date(put_text(out, ","), at);
}

/* About a fifth of the customers. */
char *put_suppressed(char *out, row *at)
{
    uint64_t customers = at->size_bytes / BYTES_PER_CUSTOMER + 1;
    if (at->number == 0)
        return put_text(out, "email,since");
    if (at->number > customers / 4)
        return NULL;
    return put_date(put_text(put_email(out, below(at, customers)), ","), at);
}

char *put_visit(char *out, row *at)
{
    static const char *const kinds[] = {"view", "view", "click", "buy"};
    static const char *const tags[] = {"", "\"new\"", "\"mobile\"", "\"new\",\"mobile\""};
    uint64_t user = below(at, at->size_bytes / BYTES_PER_VISITOR + 1);
    out = put_number(put_text(out, "{\"id\":"), at->number);
    out = put_date(put_text(out, ",\"day\":\""), at);
    out = put_text(put_text(out, "\",\"kind\":\""), kinds[below(at, 4)]);
    out = put_number(put_text(out, "\",\"user\":{\"id\":"), user);
    out = put_name(put_text(out, ",\"name\":\""), ~user);
    out = put_name(put_text(out, "\",\"country\":\""), user % COUNTRIES);
    out = put_text(put_text(out, "\"},\"tags\":["), tags[below(at, 4)]);
    return put_text(put_number(put_text(out, "],\"amount\":"), below(at, 100000)), "}");
}

/* Each stop of each trip comes once at most, in no order: a large prime permutes the numbers. */
char *put_stop_time(char *out, row *at)
{
    if (at->number == 0)
        return put_text(out, "trip_id,arrival_time,departure_time,stop_id,stop_sequence");
    uint64_t stop = at->number * 2654435761 % (at->size_bytes / STOP_TIME_BYTES * 2 + 1);
    out = put_number(put_text(put_name(out, stop / STOPS_PER_TRIP % 500), "."),
                     stop / STOPS_PER_TRIP);
    for (size_t i = 0; i < 2; i++)
        out = put_pairs(put_text(out, ","), at, (const uint64_t[]){23, 59, 59}, ':');
    out = put_number(put_text(out, ","), below(at, 100000));
    return put_number(put_text(out, ","), 1 + stop % STOPS_PER_TRIP);
}

char *put_named_event(char *out, row *at)
{
    return at->number == 0 ? put_text(out, "event,user,amount,note") : put_event(out, at);
}

/* There is no user 0, so a few events have none. */
char *put_named_user(char *out, row *at)
{
    return at->number == 0 ? put_text(out, "id,region") : put_user(out, at);
}

/* The columns are c0 to c99: names in the even ones, and numbers in the odd. */
char *put_wide_row(char *out, row *at)
{
    for (uint64_t column = 0; column < WIDE_COLUMNS; column++) {
        if (at->number == 0)
            out = put_number(put_text(out, "c"), column);
        else if (column % 2 == 0)
            out = put_name(out, below(at, 10000));
        else
            out = put_number(out, below(at, 1000000));
        *out++ = ',';
    }
    return out - 1;
}

/* In the combined log format. One request in a thousand is a DELETE. */
char *put_request(char *out, row *at)
{
    static const char *const statuses[] = {"200 ", "200 ", "200 ", "200 ",
                                           "200 ", "304 ", "404 ", "500 "};
    static const char *const agents[] = {"Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0",
                                         "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5) Safari/604.1",
                                         "curl/8.5.0"};
    out = put_number(put_text(out, "10."), below(at, 16));
    for (size_t i = 0; i < 2; i++)
        out = put_number(put_text(out, "."), below(at, 256));
    out = put_pairs(put_text(out, " - - [17/Mar/2024:"), at, (const uint64_t[]){23, 59, 59}, ':');
    uint64_t kind = below(at, 1000);
    out = put_text(put_text(out, " +0000] \""), kind == 0 ? "DELETE" : kind < 200 ? "POST" : "GET");
    out = put_name(put_text(out, " /"), below(at, 50));
    out = put_name(put_text(out, "/"), below(at, 100000));
    out = put_text(put_text(out, " HTTP/1.1\" "), statuses[below(at, COUNT(statuses))]);
    out = put_text(put_number(out, below(at, 50000)), " \"-\" \"");
    return put_text(put_text(out, agents[below(at, COUNT(agents))]), "\"");
}
