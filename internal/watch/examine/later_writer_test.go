package examine

import "testing"

func TestIDMeansSameObject(t *testing.T) {
	for _, test := range []struct {
		id, typeA, typeB string
		want             bool
	}{
		{"app", "cloud_bucket", "cloud_bucket", true},
		{"app", "cloud_bucket", "cloud_bucket_acl", true},
		{"app", "cloud_bucket", "cloud_queue", false},
		{"app", "cloud_bucket", "cloud_bucketeer", false},
		{"sg-0a1b2c3d", "cloud_firewall", "cloud_rule", true},
		{"projects/a/topics/b", "cloud_topic", "cloud_binding", true},
	} {
		if got := equalIDImpliesSameRemoteObject(test.id, test.typeA, test.typeB); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}
