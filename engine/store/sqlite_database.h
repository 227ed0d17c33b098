#pragma once

#include <absl/functional/function_ref.h>

#include <filesystem>
#include <initializer_list>
#include <map>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace browserd {

// One connection to a SQLite file. It blocks, and is for one thread at a time.
class SqliteDatabase {
 public:
  // What every member throws, so that a transaction unwinds.
  struct Failure : std::runtime_error {
    Failure(const std::string& message, bool busy) : std::runtime_error(message), busy(busy) {}

    // Another connection was in the way.
    bool busy;
  };

  // Bytes are bound as blobs.
  using Parameter = std::variant<int64_t, std::string_view>;
  using Rows = std::vector<std::vector<std::string>>;

  SqliteDatabase(const std::filesystem::path& file, std::chrono::milliseconds patience);

  // `sql` must be a literal, since it is prepared only once.
  Rows Run(const char* sql, std::initializer_list<Parameter> parameters = {});
  // The first column of the first row.
  int64_t Number(const char* sql, std::initializer_list<Parameter> parameters = {});
  // Runs a statement that changes rows, and gives how many.
  int Change(const char* sql, std::initializer_list<Parameter> parameters);

  // All of `work` or none, with other writers kept out.
  void Transact(absl::FunctionRef<void()> work);

 private:
  void Check(int result) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace browserd
