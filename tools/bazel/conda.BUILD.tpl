load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")
load(":prefix.bzl", "PREFIX")

package(default_visibility = ["//visibility:public"])

exports_files(glob(["bin/*"]) + ["pixi.toml"])

# The compiler already searches PREFIX/include and PREFIX/lib and adds an rpath.
cc_library(name = "absl", linkopts = "%{absl}".split(" "))
cc_library(name = "cares", linkopts = ["-lcares"])
cc_library(name = "curl", linkopts = ["-lcurl"])
cc_library(name = "grpc", linkopts = ["-lgrpc++", "-lgrpc", "-lgpr"], deps = [":protobuf"])
cc_library(name = "grpc_reflection", linkopts = ["-lgrpc++_reflection"], deps = [":grpc"])
cc_library(name = "gtest_main", linkopts = ["-lgmock_main", "-lgmock", "-lgtest"])
cc_library(name = "icu", linkopts = ["-licui18n", "-licuuc"])
cc_library(name = "openssl", linkopts = ["-lssl", "-lcrypto"])
cc_library(name = "prometheus", linkopts = ["-lprometheus-cpp-core"])
cc_library(name = "protobuf", linkopts = ["-lprotobuf"], deps = [":absl"])
cc_library(name = "psl", linkopts = ["-lpsl"])
cc_library(name = "re2", linkopts = ["-lre2"], deps = [":absl"])
cc_library(name = "sodium", linkopts = ["-lsodium"])
cc_library(name = "spdlog", linkopts = ["-lspdlog", "-lfmt"])
cc_library(name = "sqlite", linkopts = ["-lsqlite3"])

filegroup(name = "inputs", srcs = ["pixi.toml"])

cc_toolchain_config(
    name = "clang_config",
    abi_libc_version = "local",
    abi_version = "local",
    # Library settings live here because every file must agree with the precompiled headers.
    compile_flags = [
        "-fstack-protector-strong",
        "-fno-omit-frame-pointer",
        "-pthread",
        "-DBOOST_ASIO_SEPARATE_COMPILATION",
        "-DSPDLOG_COMPILED_LIB",
        "-DSPDLOG_FMT_EXTERNAL",
        "-DSPDLOG_SHARED_LIB",
    ],
    compiler = "clang",
    cpu = "k8",
    cxx_builtin_include_directories = [PREFIX],
    dbg_compile_flags = ["-g"],
    host_system_name = "local",
    link_flags = ["-fuse-ld=lld", "-pthread", "-Wl,--as-needed", "-Wl,-z,relro,-z,now"],
    link_libs = ["-lstdc++", "-lm"],
    opt_compile_flags = ["-O2", "-ffunction-sections", "-fdata-sections"],
    opt_link_flags = ["-Wl,--gc-sections"],
    supports_start_end_lib = True,
    target_libc = "local",
    target_system_name = "local",
    tool_paths = {
        tool: PREFIX + "/bin/" + ("clang" if tool == "gcc" else tool)
        for tool in ["ar", "cpp", "gcc", "gcov", "ld", "llvm-cov", "nm", "objcopy", "objdump", "strip"]
    },
    toolchain_identifier = "clang",
)

cc_toolchain(
    name = "clang",
    all_files = ":inputs",
    compiler_files = ":inputs",
    dwp_files = ":inputs",
    linker_files = ":inputs",
    objcopy_files = ":inputs",
    strip_files = ":inputs",
    supports_param_files = True,
    toolchain_config = "clang_config",
)

toolchain(
    name = "clang_toolchain",
    toolchain = "clang",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
