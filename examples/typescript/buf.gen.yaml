version: v2
clean: true
inputs:
  - directory: ../../proto
plugins:
  - local: protoc-gen-es
    out: gen
    # JavaScript, because Node does not run TypeScript's enums.
    opt: [target=js+dts, import_extension=js]
