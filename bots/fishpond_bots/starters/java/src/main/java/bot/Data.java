package bot;

import java.util.List;
import java.util.function.Function;
import org.msgpack.value.Value;
import org.msgpack.value.ValueFactory;

/** A msgpack value, made easy to read. What is missing or nil reads as null. */
record Data(Value value) {
    Data get(String key) {
        return new Data(value.asMapValue().map().getOrDefault(ValueFactory.newString(key), ValueFactory.newNil()));
    }

    Data at(int index) {
        return new Data(value.asArrayValue().get(index));
    }

    String text() {
        return value.isNilValue() ? null : value.asStringValue().asString();
    }

    Integer number() {
        return value.isNilValue() ? null : value.asIntegerValue().asInt();
    }

    boolean flag() {
        return value.asBooleanValue().getBoolean();
    }

    <T> List<T> list(Function<Data, T> read) {
        return value.isNilValue() ? null : value.asArrayValue().list().stream().map(Data::new).map(read).toList();
    }

    List<String> texts() {
        return list(Data::text);
    }
}
