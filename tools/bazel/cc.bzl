"""C++ targets that use the precompiled headers, and compile their sources in batches."""

# Tests spend their time waiting for Chromium, so optimising them only slows the build.
TEST_COPTS = ["-O0"]

# More at once would save little, and make a change to one file slow to build.
_BATCH = 12

def _batches(name, sources, testonly):
    """Joins sources into translation units, since Asio's and JSON's templates take longer than the code that uses them."""
    count = (len(sources) + _BATCH - 1) // _BATCH
    batches = ["%s.%d.batch.cc" % (name, index) for index in range(count)]
    for index, batch in enumerate(batches):
        paths = [native.package_name() + "/" + source for source in sources[index::count]]
        native.genrule(
            name = "%s_batch_%d" % (name, index),
            outs = [batch],
            cmd = "printf '#include \"%%s\"\\n' %s >$@" % " ".join(paths),
            testonly = testonly,
        )
    return batches

def _precompiled(testonly):
    header = "//tools/bazel:test_headers" if testonly else "//tools/bazel:headers"
    return {
        "additional_compiler_inputs": [header],
        "copts": ["-include-pch", "$(location %s)" % header] + (TEST_COPTS if testonly else []),
        "testonly": testonly,
    }

def library(name, srcs = None, hdrs = None, deps = [], testonly = False, **kwargs):
    """A library; by default of NAME.cc and NAME.h."""
    sources = native.glob([name + ".cc"]) if srcs == None else srcs
    batched = len(sources) > 1
    native.cc_library(
        name = name,
        srcs = _batches(name, sources, testonly) if batched else sources,
        textual_hdrs = sources if batched else [],
        hdrs = native.glob([name + ".h"]) if hdrs == None else hdrs,
        deps = deps + ["//tools/bazel:common_libraries"],
        **(_precompiled(testonly) | kwargs)
    )

def test(name, deps, srcs = None, size = "small", cases_tags = [], **kwargs):
    """A GoogleTest program; by default of NAME.cc."""

    # Only cc_library takes additional compiler inputs.
    library(
        name = name + "_cases",
        srcs = srcs or [name + ".cc"],
        hdrs = [],
        deps = deps + ["@conda//:gtest_main"],
        testonly = True,
        alwayslink = True,
        tags = cases_tags,
    )
    native.cc_test(name = name, size = size, deps = [name + "_cases"], **kwargs)
