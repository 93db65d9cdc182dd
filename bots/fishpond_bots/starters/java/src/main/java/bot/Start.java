package bot;

import java.util.List;

/** What you are told as a match opens. */
record Start(String game, int seat, List<String> names, int seed) {
    static Start from(Data message) {
        return new Start(
                message.get("game").text(),
                message.get("seat").number(),
                message.get("names").texts(),
                message.get("seed").number());
    }
}
