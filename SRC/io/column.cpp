// A plain column of right-hand side values: one number a line, or a real and an imaginary part.
#include "io/formats.h"
#include "io/table.h"

namespace arborlu::detail::io {

void parse_column(const Contents& file, arborlu_scalar wanted, const Take& take) {
  const Records records(file, Cursor(file.view()));
  if (records.size() == 0) refuse(0, "there are no values");
  const Line first = records[0];
  const std::vector<std::string_view> words = words_of(first);
  if (length(words) > width_of(wanted) && to_real(words[0]) && to_real(words[1]))
    refuse(first.number,
           "a plain column has one value a line, not {}; several columns need a Matrix Market banner, and "
           "complex values a complex type",
           excerpt(trimmed(first.text)));
  Entries e;
  e.full = true;
  e.rows = narrow(records.size(), "the number of rows");
  e.columns = 1;
  parse_table(file, records, std::min(length(words), width_of(wanted)), 0, e, take);
}

}  // namespace arborlu::detail::io
