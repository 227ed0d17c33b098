"""C++ targets that use the precompiled headers."""

# Tests spend their time waiting for Chromium, so optimising them only slows the build.
TEST_COPTS = ["-O0"]

def _precompiled(testonly):
    header = "//tools/bazel:test_headers" if testonly else "//tools/bazel:headers"
    return {
        "additional_compiler_inputs": [header],
        "copts": ["-include-pch", "$(location %s)" % header] + (TEST_COPTS if testonly else []),
        "testonly": testonly,
    }

def library(name, srcs = None, hdrs = None, deps = [], testonly = False, **kwargs):
    """A library; by default of NAME.cc and NAME.h."""
    native.cc_library(
        name = name,
        srcs = native.glob([name + ".cc"]) if srcs == None else srcs,
        hdrs = native.glob([name + ".h"]) if hdrs == None else hdrs,
        deps = deps + ["//tools/bazel:common_libraries"],
        **(_precompiled(testonly) | kwargs)
    )

def test(name, deps, srcs = None, size = "small", **kwargs):
    """A GoogleTest program; by default of NAME.cc."""

    # Only cc_library takes additional compiler inputs.
    library(
        name = name + "_cases",
        srcs = srcs or [name + ".cc"],
        hdrs = [],
        deps = deps + ["@conda//:gtest_main"],
        testonly = True,
        alwayslink = True,
    )
    native.cc_test(name = name, size = size, deps = [name + "_cases"], **kwargs)
