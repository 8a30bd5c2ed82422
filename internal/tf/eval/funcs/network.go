package funcs

import (
	"errors"
	"fmt"
	"math/big"
	"net"
	"regexp"

	"github.com/apparentlymart/go-cidr/cidr"
	ctycidr "github.com/hashicorp/go-cty-funcs/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
)

var networks = map[string]function.Function{
	"cidrcontains": newFunction(cty.Bool, stringParams("containing_prefix", "contained_ip_or_prefix"), cidrContains),
	"cidrhost":     withLeadingZerosAllowedInCIDR(ctycidr.HostFunc),
	"cidrnetmask":  withLeadingZerosAllowedInCIDR(newStringToStringFunction("prefix", cidrNetmask)),
	"cidrsubnet":   withLeadingZerosAllowedInCIDR(newFunction(cty.String, ctycidr.SubnetFunc.Params(), cidrSubnet)),
	"cidrsubnets":  withLeadingZerosAllowedInCIDR(ctycidr.SubnetsFunc),
}

var leadingZeros = regexp.MustCompile(`(^|\.)0+(\d)`)

func withoutLeadingZeros(address string) string {
	return leadingZeros.ReplaceAllString(address, "$1$2")
}

// withLeadingZerosAllowedInCIDR wraps a CIDR function so that its first argument may have leading zeros, as in 010.0.0.0/8.
// Terraform and OpenTofu accept those, and Go's parser does not.
func withLeadingZerosAllowedInCIDR(cidrFunction function.Function) function.Function {
	return function.New(&function.Spec{
		Params: cidrFunction.Params(), VarParam: cidrFunction.VarParam(), Type: cidrFunction.ReturnTypeForValues,
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			prefix := cty.StringVal(withoutLeadingZeros(args[0].AsString()))
			return cidrFunction.Call(append([]cty.Value{prefix}, args[1:]...))
		},
	})
}

func parseNetwork(prefix string) (*net.IPNet, error) {
	_, network, err := net.ParseCIDR(prefix)
	if err != nil {
		return nil, fmt.Errorf("invalid CIDR expression: %w", err)
	}
	return network, nil
}

// cidrSubnet implements cidrsubnet. Unlike the version in go-cty-funcs, it can extend an IPv6 prefix by more than
// 32 bits.
func cidrSubnet(args []cty.Value) (cty.Value, error) {
	var bits int
	var number big.Int
	if err := errors.Join(gocty.FromCtyValue(args[1], &bits), gocty.FromCtyValue(args[2], &number)); err != nil {
		return cty.NilVal, err
	}
	network, err := parseNetwork(args[0].AsString())
	if err == nil {
		network, err = cidr.SubnetBig(network, bits, &number)
	}
	return cty.StringVal(network.String()), err
}

func cidrNetmask(prefix string) (string, error) {
	network, err := parseNetwork(prefix)
	if err != nil {
		return "", err
	}
	if network.IP.To4() == nil {
		return "", fmt.Errorf("IPv6 addresses cannot have a netmask: %s", prefix)
	}
	return net.IP(network.Mask).String(), nil
}

// cidrContains implements OpenTofu's cidrcontains. It parses addresses with package net, which treats
// ::ffff:10.0.0.1 as an IPv4 address.
func cidrContains(args []cty.Value) (cty.Value, error) {
	outer, err := parseNetwork(withoutLeadingZeros(args[0].AsString()))
	if err != nil {
		return cty.NilVal, err
	}
	contained := withoutLeadingZeros(args[1].AsString())
	first := net.ParseIP(contained)
	last := first
	if first == nil {
		inner, err := parseNetwork(contained)
		if err != nil {
			return cty.NilVal, fmt.Errorf("invalid IP address or prefix: %s", args[1].AsString())
		}
		first, last = cidr.AddressRange(inner)
	}
	if (outer.IP.To4() == nil) != (first.To4() == nil) {
		return cty.NilVal, errors.New("address family mismatch")
	}
	return cty.BoolVal(outer.Contains(first) && outer.Contains(last)), nil
}
