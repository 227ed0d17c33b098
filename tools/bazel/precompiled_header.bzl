"""Precompiles third-party headers, which otherwise take most of each file's compile and lint time."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("@conda//:prefix.bzl", "PREFIX")

def compiler_flags(ctx, copts):
    """The flags that a C++ file with these `copts` is compiled with."""
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    return cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = "c++-compile",
        variables = cc_common.create_compile_variables(
            feature_configuration = features,
            cc_toolchain = toolchain,
            user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + copts,
            use_pic = True,
        ),
    )

def _precompiled_header_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    output = ctx.actions.declare_file(ctx.label.name + ".pch")

    # The main file is a library's own, because the result records its path and a sandbox's does not last.
    ctx.actions.run(
        executable = toolchain.compiler_executable,
        arguments = compiler_flags(ctx, ctx.attr.copts) + ["--include=" + header for header in ctx.attr.headers] + [
            "-c",
            "-fpch-instantiate-templates",
            "-xc++-header",
            PREFIX + "/include/boost/version.hpp",
            "-o",
            output.path,
        ],
        inputs = toolchain.all_files,
        outputs = [output],
        mnemonic = "PrecompileHeader",
    )
    return DefaultInfo(files = depset([output]))

precompiled_header = rule(
    implementation = _precompiled_header_impl,
    attrs = {"copts": attr.string_list(), "headers": attr.string_list()},
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
