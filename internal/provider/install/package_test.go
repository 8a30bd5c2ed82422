package install

import (
	"slices"
	"testing"
)

func TestPlatforms(t *testing.T) {
	tests := []struct {
		system, architecture string
		want                 []string
	}{
		{"darwin", "amd64", []string{"darwin_amd64", "darwin_arm64"}},
		{"darwin", "arm64", []string{"darwin_arm64", "darwin_amd64"}},
		{"linux", "arm64", []string{"linux_arm64"}},
	}
	for _, test := range tests {
		if got := installablePlatforms(test.system, test.architecture); !slices.Equal(got, test.want) {
			t.Errorf("got %v, want %v", got, test.want)
		}
	}
}
