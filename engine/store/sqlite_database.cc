#include "engine/store/sqlite_database.h"

#include <absl/cleanup/cleanup.h>
#include <sqlite3.h>

namespace browserd {

SqliteDatabase::SqliteDatabase(const std::filesystem::path& file, std::chrono::milliseconds patience)
    : connection_(nullptr, sqlite3_close) {
  Check(sqlite3_open_v2(file.c_str(), std::out_ptr(connection_), SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr));
  sqlite3_busy_timeout(connection_.get(), static_cast<int>(patience.count()));
}

void SqliteDatabase::Check(int result) const {
  if (result != SQLITE_OK && result != SQLITE_DONE) throw Failure(sqlite3_errstr(result), result == SQLITE_BUSY);
}

SqliteDatabase::Rows SqliteDatabase::Run(const char* sql, std::initializer_list<Parameter> parameters) {
  auto& prepared = statements_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
  if (!prepared) Check(sqlite3_prepare_v2(connection_.get(), sql, -1, std::out_ptr(prepared), nullptr));
  sqlite3_stmt* statement = prepared.get();
  const absl::Cleanup reset = [statement] { sqlite3_reset(statement); };
  for (int index = 1; const Parameter& parameter : parameters) {
    if (const auto* bytes = std::get_if<std::string_view>(&parameter)) {
      // A null pointer would bind NULL.
      Check(sqlite3_bind_blob64(statement, index++, bytes->empty() ? "" : bytes->data(), bytes->size(), SQLITE_STATIC));
    } else {
      Check(sqlite3_bind_int64(statement, index++, std::get<int64_t>(parameter)));
    }
  }
  Rows rows;
  int result = 0;
  while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
    std::vector<std::string>& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, column));
      row.emplace_back(bytes, bytes + sqlite3_column_bytes(statement, column));
    }
  }
  Check(result);
  return rows;
}

int64_t SqliteDatabase::Number(const char* sql, std::initializer_list<Parameter> parameters) {
  return std::stoll(Run(sql, parameters).at(0).at(0));
}

int SqliteDatabase::Change(const char* sql, std::initializer_list<Parameter> parameters) {
  Run(sql, parameters);
  return sqlite3_changes(connection_.get());
}

void SqliteDatabase::Transact(absl::FunctionRef<void()> work) {
  Run("BEGIN IMMEDIATE");
  const absl::Cleanup undo = [this] {
    if (!sqlite3_get_autocommit(connection_.get()))
      sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  };
  work();
  Run("COMMIT");
}

}  // namespace browserd
