package funcs

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

var encodings = map[string]function.Function{
	"base64decode":     newStringToStringFunction("str", decodeBase64),
	"base64encode":     newStringToStringFunction("str", func(text string) (string, error) { return base64.StdEncoding.EncodeToString([]byte(text)), nil }),
	"urlencode":        newStringToStringFunction("str", func(text string) (string, error) { return url.QueryEscape(text), nil }),
	"base64gunzip":     newFunction(cty.String, stringParams("str"), openTofuBase64GunzipFunction),
	"base64gzip":       newStringToStringFunction("str", base64Gzip),
	"textdecodebase64": newCharsetConversionFunction(textDecodeBase64),
	"textencodebase64": newCharsetConversionFunction(textEncodeBase64),
	"urldecode":        newStringToStringFunction("str", url.QueryUnescape),
}

// decodeBase64 implements base64decode. The version in go-cty-funcs is not used, because it logs invalid input,
// which may be a secret.
func decodeBase64(source string) (string, error) {
	text, err := base64.StdEncoding.DecodeString(source)
	if err != nil {
		return "", fmt.Errorf("failed to decode base64 data: %w", err)
	}
	if !utf8.Valid(text) {
		return "", errors.New("the result of decoding the provided string is not valid UTF-8")
	}
	return string(text), nil
}

func base64Gzip(text string) (string, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(text))
	// Call Flush before Close, although that adds an empty block to the gzip stream. Terraform's base64gzip does the
	// same, and this function must return exactly the same bytes.
	err = errors.Join(err, writer.Flush(), writer.Close())
	return base64.StdEncoding.EncodeToString(packed.Bytes()), err
}

func openTofuBase64GunzipFunction(args []cty.Value) (cty.Value, error) {
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(args[0].AsString())))
	if err != nil {
		return cty.NilVal, fmt.Errorf("failed to gunzip: %w", err)
	}
	text, err := io.ReadAll(io.LimitReader(reader, meter.MaxText))
	if len(text) == meter.MaxText {
		return cty.NilVal, meter.ErrTooLarge
	}
	return cty.StringVal(string(text)), err
}

func newCharsetConversionFunction(convert func(string, encoding.Encoding) (string, error)) function.Function {
	return newFunction(cty.String, stringParams("source", "encoding"), func(args []cty.Value) (cty.Value, error) {
		charset, err := ianaindex.IANA.Encoding(args[1].AsString())
		if err != nil || charset == nil {
			return cty.NilVal, function.NewArgErrorf(1, "%q is not a supported IANA encoding name or alias", args[1].AsString())
		}
		text, err := convert(args[0].AsString(), charset)
		if err != nil {
			return cty.NilVal, function.NewArgError(0, err)
		}
		return cty.StringVal(text), nil
	})
}

func textEncodeBase64(text string, charset encoding.Encoding) (string, error) {
	encoded, err := charset.NewEncoder().Bytes([]byte(text))
	return base64.StdEncoding.EncodeToString(encoded), err
}

func textDecodeBase64(source string, charset encoding.Encoding) (string, error) {
	encoded, err := base64.StdEncoding.DecodeString(source)
	if err != nil {
		return "", err
	}
	text, err := charset.NewDecoder().Bytes(encoded)
	if err != nil || bytes.ContainsRune(text, '\uFFFD') {
		return "", errors.New("the given string contains symbols that are not defined for this encoding")
	}
	return string(text), nil
}
