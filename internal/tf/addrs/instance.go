package addrs

// ParseInstance reads the address of an instance of a managed resource or of a data source, such as
// module.app["eu"].aws_instance.web[0]. It returns false for any other text.
func ParseInstance(text string) (ResourceInstance, bool) {
	address := Parse(text)
	ref := address.Ref
	isResource := ref.Kind == ResourceBlock && (ref.Resource.Mode == Managed || ref.Resource.Mode == Data)
	return ResourceInstance{Module: address.Module, Resource: ref.Resource, Key: ref.InstanceKey()}, isResource
}

// ResourceBlockAddress returns the address of the instance's resource block: the same address without any instance key.
func (r ResourceInstance) ResourceBlockAddress() string {
	return r.Module.WithoutInstanceKeys().PrefixAddress(r.Resource.String())
}

// WithoutInstanceKeys returns the module's address with every instance key removed: module.app["eu"] becomes module.app.
func (m ModuleInstance) WithoutInstanceKeys() ModuleInstance {
	call := make(ModuleInstance, len(m))
	for i, step := range m {
		call[i] = ModuleCallStep{Name: step.Name, Key: NoKey}
	}
	return call
}
