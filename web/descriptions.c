/* The API's and the spec's descriptions, for tools. */
#include "web/exchange.h"
#include "web/page/page.h"

static const PageFile openapi[] = {
#include "openapi.inc"
};

/* The schema's own references start from its root, which is now further in. */
static Json *nested_spec_schema(void) {
    g_autoptr(Json) schema = spec_schema();
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, schema);
    g_string_replace(text, "\"#/", "\"#/components/schemas/Spec/", 0);
    return cJSON_CreateRaw(text->str);
}

bool get_openapi(Exchange *exchange, Error *error) {
    g_autoptr(Json) document =
        json_parse((const char *)openapi->bytes, (gssize)openapi->size, error);
    if (!document)
        return false;
    json_add(json_get(json_get(document, "components"), "schemas"), "Spec", nested_spec_schema());
    respond_json(exchange, 200, document);
    return true;
}

bool get_spec_schema(Exchange *exchange, G_GNUC_UNUSED Error *error) {
    g_autoptr(Json) schema = spec_schema();
    respond_json(exchange, 200, schema);
    return true;
}
