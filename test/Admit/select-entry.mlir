// RUN: ref-opt %s --ref-select-entry=entry=second | FileCheck %s
// RUN: not ref-opt %s --ref-select-entry=entry=declared 2>&1 | FileCheck %s --check-prefix=MISSING

// CHECK: func.func private @first
func.func @first() { return }

// CHECK: func.func @second
func.func private @second() { return }

// MISSING: there is no function named 'declared'
func.func private @declared()
