import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import weka.classifiers.Evaluation;

/** Runs Weka's command line for each line of input, with a form feed after each output. Tabs part the arguments. */
public class Judge {
    public static void main(String[] ignored) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split("\t");
            String[] options = Arrays.copyOfRange(words, 1, words.length);
            System.out.print(Evaluation.evaluateModel("weka.classifiers." + words[0], options) + "\f");
        }
    }
}
