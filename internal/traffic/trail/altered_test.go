package trail

import "testing"

func TestObjectsOfOneNameInDifferentCollections(t *testing.T) {
	for _, test := range []struct {
		read, write, id string
		want            bool
	}{
		{"/apps/namespaces/shop/deployments/web", "/scaling/namespaces/shop/autoscalers", "shop/web", true},
		{"/deployments/web", "/autoscalers/web", "web", true},
		{"/scaling/namespaces/shop/autoscalers/web", "/scaling/namespaces/shop/autoscalers", "shop/web", false},
		{"/issues/7", "/projects/1/issues", "7", false},
		{"/token/lookup", "/token/create", "7", false},
		{"/things/7", "/", "7", false},
	} {
		if got := isInAnotherCollection(test.read, test.write, test.id); got != test.want {
			t.Errorf("%s after a write to %s: got %t", test.read, test.write, got)
		}
	}
}
