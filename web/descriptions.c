/* The API's and the spec's descriptions, for tools. */
#include "web/exchange.h"
#include "web/page/page.h"

static const PageFile openapi[] = {
#include "openapi.inc"
};

bool get_openapi(Exchange *exchange, Error *error) {
    g_autoptr(Json) document =
        json_parse((const char *)openapi->bytes, (gssize)openapi->size, error);
    if (!document)
        return false;
    json_add(json_get(json_get(document, "components"), "schemas"), "Spec", spec_schema());
    respond_json(exchange, 200, document);
    return true;
}

bool get_spec_schema(Exchange *exchange, G_GNUC_UNUSED Error *error) {
    g_autoptr(Json) schema = spec_schema();
    respond_json(exchange, 200, schema);
    return true;
}
