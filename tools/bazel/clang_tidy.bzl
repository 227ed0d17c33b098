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

def _clang_tidy_impl(target, ctx):
    if ctx.rule.kind != "cc_library" or "no-tidy" in ctx.rule.attr.tags:
        return []
    if not any([file.is_source for file in ctx.rule.files.srcs + ctx.rule.files.textual_hdrs]):
        return []
    context = target[CcInfo].compilation_context
    precompiled = ctx.rule.files.additional_compiler_inputs
    copts = [precompiled[0].path if flag.startswith("$(location") else flag for flag in ctx.rule.attr.copts]
    flags = compiler_flags(ctx, copts) + _COMPILER_DEFAULTS + ["-iquote.", "-isystem" + ctx.bin_dir.path]
    flags += ["-isystem" + folder for folder in context.system_includes.to_list()]

    # On GoogleTest's macros these two groups take twice as long as all else, and a test shows its own faults.
    checks = "-bugprone-*,-performance-*" if ctx.rule.attr.testonly else ""

    # Other packages' batched sources count as headers, but a change to them changes nothing here.
    headers = [file for file in context.headers.to_list() if file.extension != "cc"]
    stamps = []
    for source in ctx.rule.files.srcs:
        stamps.append(ctx.actions.declare_file(source.basename + ".tidy"))
        ctx.actions.run_shell(
            command = '"${@:2}" && touch "$1"',
            arguments = [stamps[-1].path, PREFIX + "/../lint/bin/clang-tidy", "--quiet", "--checks=" + checks, source.path, "--"] + flags,
            inputs = [source, ctx.file._checks] + precompiled + headers + ctx.rule.files.textual_hdrs,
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
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
