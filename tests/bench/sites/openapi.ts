// An API description for Swagger UI to draw, since its package ships none.

const RESOURCES: string[] = ["orders", "customers", "products", "invoices", "shipments"];

/** An opened operation offers these in a drop-down. */
export const MEDIA_TYPES: readonly string[] = ["application/json", "text/csv"];

function operation(resource: string, verb: string): object {
  const content = Object.fromEntries(MEDIA_TYPES.map((type) => [type, {}]));
  return { tags: [resource], summary: `${verb} ${resource}`, responses: { 200: { description: "Done", content } } };
}

export const OPENAPI: object = {
  openapi: "3.0.3",
  info: { title: "Warehouse", version: "1.0.0", description: "Keeps track of stock and where it goes." },
  paths: Object.fromEntries(
    RESOURCES.map((resource) => [
      `/${resource}`,
      {
        get: operation(resource, "Lists"),
        post: operation(resource, "Adds"),
        put: operation(resource, "Replaces"),
        delete: operation(resource, "Removes"),
      },
    ]),
  ),
};
