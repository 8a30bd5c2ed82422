package funcs

import (
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

var networks = map[string]function.Function{
	"cidrcontains": define(cty.Bool, textParams("containing_prefix", "contained_ip_or_prefix"), prefixContains),
	"cidrnetmask":  textFunc("prefix", netmask),
}

func netmask(prefix string) (string, error) {
	_, network, err := net.ParseCIDR(prefix)
	if err != nil {
		return "", fmt.Errorf("invalid CIDR expression: %w", err)
	}
	if network.IP.To4() == nil {
		return "", fmt.Errorf("IPv6 addresses cannot have a netmask: %s", prefix)
	}
	return net.IP(network.Mask).String(), nil
}

func prefixContains(args []cty.Value) (cty.Value, error) {
	outer, err := netip.ParsePrefix(args[0].AsString())
	if err != nil {
		return cty.NilVal, err
	}
	inner, err := netip.ParsePrefix(args[1].AsString())
	if err != nil {
		address, err := netip.ParseAddr(args[1].AsString())
		if err != nil {
			return cty.NilVal, fmt.Errorf("invalid IP address or prefix: %s", args[1].AsString())
		}
		inner = netip.PrefixFrom(address, address.BitLen())
	}
	if outer.Addr().Is4() != inner.Addr().Is4() {
		return cty.NilVal, errors.New("address family mismatch")
	}
	return cty.BoolVal(outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())), nil
}
