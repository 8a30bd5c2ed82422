package rules_test

// server returns a resource with a name and the given arguments.
func server(label, arguments string) string {
	return "\nresource \"test_server\" \"" + label + "\" {\nname = \"a\"\n" + arguments + "\n}\n"
}

// variable returns a variable with a type and a default.
func variable(name, typeName, byDefault string) string {
	return "\nvariable \"" + name + "\" {\ntype = " + typeName + "\ndefault = " + byDefault + "\n}\n"
}

// dynamic returns a dynamic block.
func dynamic(name, forEach, content string) string {
	return "dynamic \"" + name + "\" {\nfor_each = " + forEach + "\ncontent {\n" + content + "\n}\n}"
}
