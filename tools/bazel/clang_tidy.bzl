"""Runs clang-tidy on the C++ sources with the flags they are compiled with, so that results are cached."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "use_cpp_toolchain")
load("@conda//:prefix.bzl", "PREFIX")
load(":precompiled_header.bzl", "compiler_flags")

# The linter is installed apart from the compiler, so it must be told what the compiler knows by itself.
_COMPILER_DEFAULTS = [
    "--target=x86_64-conda-linux-gnu",
    "--sysroot=%s/x86_64-conda-linux-gnu/sysroot" % PREFIX,
    "--gcc-toolchain=" + PREFIX,
    "-resource-dir=%s/lib/clang/22" % PREFIX,
    "-isystem%s/include" % PREFIX,
    # The two are one version of clang, but may be different builds of it.
    "-Xclang=-fno-validate-pch",
]

# More at once would save little, and make a change to one file slow to check.
_BATCH = 12

def _clang_tidy_impl(target, ctx):
    if ctx.rule.kind != "cc_library":
        return []
    context = target[CcInfo].compilation_context
    precompiled = ctx.rule.files.additional_compiler_inputs
    copts = [precompiled[0].path if flag.startswith("$(location") else flag for flag in ctx.rule.attr.copts]
    flags = compiler_flags(ctx, copts) + _COMPILER_DEFAULTS + ["-iquote.", "-isystem" + ctx.bin_dir.path]
    flags += ["-isystem" + folder for folder in context.system_includes.to_list()]

    # On GoogleTest's macros these two groups take twice as long as all else, and a test shows its own faults.
    checks = "-bugprone-*,-performance-*" if ctx.rule.attr.testonly else ""
    sources = [file for file in ctx.rule.files.srcs if file.is_source and file.extension == "cc"]
    stamps = []
    for first in range(0, len(sources), _BATCH):
        batch = sources[first:first + _BATCH]
        stamps.append(ctx.actions.declare_file("%s.%d.tidy" % (ctx.label.name, first)))
        ctx.actions.run(
            executable = ctx.file._lint_together,
            arguments = [stamps[-1].path, PREFIX + "/../lint/bin/clang-tidy", checks] + [file.path for file in batch] + ["--"] + flags,
            inputs = depset(batch + [ctx.file._checks] + precompiled, transitive = [context.headers]),
            outputs = [stamps[-1]],
            mnemonic = "ClangTidy",
            # It walks every precompiled declaration, which huge pages make a fifth faster.
            env = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=134217728", "PATH": "/usr/bin:/bin"},
        )
    return [OutputGroupInfo(tidy = depset(stamps))]

clang_tidy = aspect(
    implementation = _clang_tidy_impl,
    attrs = {
        "_checks": attr.label(default = "//:.clang-tidy", allow_single_file = True),
        "_lint_together": attr.label(default = "//tools/bazel:lint_together", allow_single_file = True),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
