// The analysis phase: scaling, matching, singletons, ordering and the supernodal tree.
#pragma once

#include "analysis/scaling.h"
#include "analysis/singletons.h"
#include "analysis/symbolic.h"

namespace arborlu::detail {

struct Survey;

struct AnalysisRequest {
  bool symmetric = false;  // Rows and columns must be permuted alike.
  arborlu_choice matching = ARBORLU_AUTO;
  OrderingRequest ordering;     // Its user order is in terms of A's columns.
  bool singletons = true;       // Whether any may be set aside.
  bool blocks = true;           // Whether the result may be a block triangular form.
  bool orders_singular = true;  // Otherwise a pattern that is singular for any values may get an empty tree.
  // The caller has a scaling, and knows that the diagonal has no zero. The result may then lack a scaling.
  bool is_scaled = false;
  const Survey* survey = nullptr;  // What a GPU has already found out about this matrix and these values.
};

struct Analysis {
  Scaling scaling;
  Singletons singletons;
  Tree tree;  // Over the rows and columns that are not singletons.
  arborlu_ordering ordering;
  bool matched;  // Rows were permuted, or in a symmetric matrix matched pairs were kept together.
  double scaling_seconds, ordering_seconds;
};

// Succeeds on a structurally singular matrix too, whose zeros may be filled later: the scaling says so.
Analysis analyse(const Pattern& a, const Exponents& exponents, const AnalysisRequest& request);

}  // namespace arborlu::detail
