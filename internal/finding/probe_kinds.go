package finding

var probeKinds []describedKind
