cc_library(
    name = "valijson",
    hdrs = glob(["valijson/**/*.hpp"]),
    includes = ["."],
    visibility = ["//visibility:public"],
)
