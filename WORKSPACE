workspace(name = "browserd")

# Bazel 7 would download these just to reach its own built-in rules.
[
    local_repository(
        name = name,
        path = "tools/bazel/stubs",
    )
    for name in [
        "bazel_skylib",
        "rules_cc",
        "rules_python",
    ]
]

load("//tools/bazel:conda.bzl", "conda_env")

conda_env(name = "conda")

# Unpacked by tools/bazelw.
new_local_repository(
    name = "valijson",
    build_file = "//tools/bazel:valijson.BUILD.tpl",
    path = "tools/toolchain/.pixi/valijson/usr/include",
)

register_toolchains("@conda//:clang_toolchain")
